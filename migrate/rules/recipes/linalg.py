"""Linear algebra that has moved to torch.linalg."""

import torch

from .vocabulary import assume, replaces, witness


@replaces("torch.cholesky", method=True)
def cholesky(input, upper=False, *, out=None):
    return torch.linalg.cholesky(input, upper=upper, out=out)


@witness("1.13")
def cholesky_gives_either_triangle():
    a = torch.tensor([[4.0, 1.0], [1.0, 3.0]])
    return torch.cholesky(a), torch.cholesky(a, True)


@replaces("torch.qr", method=True)
def qr(input, some=True, *, out=None):
    return torch.linalg.qr(input, mode="reduced" if some else "complete", out=out)


@witness("1.13")
def qr_of_a_tall_matrix():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0], [1.0, 1.0]])
    return torch.qr(a), torch.qr(a, some=False)


@replaces("torch.solve", method=True, fields=("solution", "LU"))
def solve(input, A):
    """use torch.linalg.solve, which takes the matrix first and returns only the solution"""
    assume("the right-hand side is no single matrix with the shape `A.shape[:-1]` of a batch A")
    return torch.linalg.solve(A, input), torch.linalg.lu_factor(A)[0]


@witness("1.7")
def solve_swaps_its_arguments():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0]])
    b = torch.tensor([[1.0, 0.0], [2.0, 5.0]])
    solution, factors = torch.solve(b, a)
    return solution, factors, torch.solve(a, b).solution
