"""Linear algebra that had the names of LAPACK's routines until torch 1.1.

`gels` and `trtrs` are with their successors, in linalg.py.
"""

import torch

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import assume, replaces, witness


@replaces("torch.gesv", method=True)
def gesv(input, A):
    """use torch.linalg.solve, which takes the matrix first and returns only the solution"""
    assume("the right-hand side is no vector, and has as many dimensions as the matrix")
    return torch.linalg.solve(A, input), torch.linalg.lu_factor(A)[0]


@witness("1.0")
def gesv_and_gels_swap_their_arguments():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0]])
    b = torch.tensor([[1.0, 0.0], [2.0, 5.0]])
    solution, factors = torch.gesv(b, a)
    return solution, factors, torch.gels(b, a)[0]


@replaces("torch.potrf", method=True)
def potrf(input, upper=True):
    assume("the gradient of the matrix may be symmetric, where it was triangular")
    return torch.linalg.cholesky(input, upper=upper)


@replaces("torch.potrs", method=True)
def potrs(input, input2, upper=True):
    assume("the right-hand side is no vector")
    return torch.cholesky_solve(input, input2, upper=upper)


@replaces("torch.potri", method=True)
def potri(input, upper=True):
    return torch.cholesky_inverse(input, upper=upper)


@witness("1.0")
def cholesky_factors_were_upper():
    a = torch.tensor([[4.0, 1.0], [1.0, 3.0]])
    root = torch.potrf(a)
    return root, a.potrf(False), torch.potrs(torch.eye(2), root), torch.potri(root)


@replaces("torch.btrifact", method=True)
def btrifact(input, pivot=True):
    assume("no matrix is singular")
    return torch.linalg.lu_factor(input, pivot=pivot)


@replaces("torch.btrifact_with_info", method=True)
def btrifact_with_info(input, pivot=True):
    assume("a named tuple will do for the plain one")
    return torch.linalg.lu_factor_ex(input, pivot=pivot)


@replaces("torch.btrisolve", method=True)
def btrisolve(input, LU_data, LU_pivots):
    """use torch.linalg.lu_solve, which takes the right-hand side last, and no batch of vectors"""
    assume("the result may be a view, to which autograd can forbid writing")
    matrices = input.reshape(*input.shape[:2], -1)
    return torch.linalg.lu_solve(LU_data, LU_pivots, matrices).reshape_as(input)


@witness("1.0")
def btrisolve_takes_vectors_or_matrices():
    a = torch.tensor([[[1.0, 1.0], [-2.0, 3.0]], [[2.0, 0.0], [1.0, 5.0]]])
    vectors = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    factors, pivots = torch.btrifact(a)
    solutions = torch.btrisolve(vectors, factors, pivots), a.btrisolve(factors, pivots)
    return solutions, torch.btrifact_with_info(a)
