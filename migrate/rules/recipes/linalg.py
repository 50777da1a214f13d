"""Linear algebra that has moved to torch.linalg."""

import torch

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import assume, is_flag, is_given, is_literal, may_predate, replaces, witness


@replaces("torch.cholesky", method=True)
def cholesky(input, upper=False, *, out=None):
    if may_predate("1.4"):
        assume("the gradient of the matrix may be symmetric, where torch 1.0 made it triangular")
    return torch.linalg.cholesky(input, upper=upper, out=out)


@witness("1.13")
def cholesky_gives_either_triangle():
    a = torch.tensor([[4.0, 1.0], [1.0, 3.0]])
    return torch.cholesky(a), torch.cholesky(a, True), a.cholesky(upper=True)


@replaces("torch.qr", method=True)
def qr(input, some=True, *, out=None):
    return torch.linalg.qr(input, mode="reduced" if some else "complete", out=out)


@witness("1.13")
def qr_of_a_tall_matrix():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0], [1.0, 1.0]])
    return torch.qr(a), torch.qr(a, some=False), a.qr(False).R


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
    return solution, factors, torch.solve(a, b).solution, b.solve(a)[0]


@replaces(
    "torch.triangular_solve", "torch.trtrs", method=True, fields=("solution", "cloned_coefficient")
)
def triangular_solve(input, A, upper=True, transpose=False, unitriangular=False):
    """use torch.linalg.solve_triangular, which takes the matrix first and returns the solution"""
    assume("the matrix is dense and not singular, and the right-hand side is no vector")
    if not is_literal(transpose):
        matrix = A.mT if transpose else A
        is_upper = upper != transpose
    elif transpose:
        matrix = A.mT
        is_upper = not upper
    else:
        matrix = A
        is_upper = upper
    solution = torch.linalg.solve_triangular(
        matrix, input, upper=is_upper, unitriangular=unitriangular
    )
    return solution, A.clone()


@witness("1.0")
def trtrs_reads_one_triangle():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0]])
    b = torch.tensor([[1.0, 0.0], [2.0, 5.0]])
    return torch.trtrs(b, a)[0], b.trtrs(a, False, True)[0]


@witness("1.13")
def triangular_solve_with_each_option():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0]])
    b = torch.tensor([[1.0, 0.0], [2.0, 5.0]])
    solution, matrix = torch.triangular_solve(b, a, unitriangular=True)
    turned = [torch.triangular_solve(b, a, False, flag).solution for flag in (True, False)]
    return solution, matrix, turned, b.triangular_solve(a, transpose=True)[0]


@replaces("torch.lstsq", "torch.gels", method=True, fields=("solution", "QR"))
def lstsq(input, A):
    """use torch.linalg.lstsq(A, B).solution, which has no extra rows for a tall A"""
    assume("A has full rank, B is no vector, and only the first `A.shape[1]` rows are used")
    return torch.linalg.lstsq(A, input).solution, ...


@witness("1.7")
def lstsq_of_tall_and_wide_matrices():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0], [1.0, 1.0]])
    b = torch.tensor([[1.0], [2.0], [5.0]])
    solution, _ = torch.lstsq(b, a)
    return solution[:2], b[:2].lstsq(a.t()).solution


@replaces("torch.symeig", method=True, fields=("eigenvalues", "eigenvectors"))
def symeig(input, eigenvectors=False, upper=True):
    """use torch.linalg.eigh or eigvalsh, with UPLO="U" to read the same triangle"""
    triangle = "U" if upper else "L"
    if is_literal(eigenvectors) and not eigenvectors:
        return torch.linalg.eigvalsh(input, UPLO=triangle), input.new_empty(0)
    assume("the sign of each eigenvector does not matter")
    return torch.linalg.eigh(input, UPLO=triangle)


@witness("1.7")
def symeig_reads_the_upper_triangle():
    a = torch.tensor([[4.0, 1.0], [-2.0, 3.0]])
    values, vectors = torch.symeig(a, True)
    return values, vectors.abs(), a.symeig(upper=False).eigenvalues, torch.symeig(a)[1].numel()


@replaces("torch.eig", method=True, fields=("eigenvalues", "eigenvectors"), since="1.12")
def eig(input, eigenvectors=False):
    """use torch.linalg.eig or eigvals, which give complex tensors"""
    assume("the result may be a view, to which autograd can forbid writing")
    values = torch.linalg.eigvals(input)
    if is_literal(eigenvectors) and not eigenvectors:
        return torch.view_as_real(values), input.new_empty(0)
    assume("the sign of each eigenvector does not matter")
    # A conjugate pair of vectors was stored as the real and the imaginary part of the first.
    vectors = torch.linalg.eig(input).eigenvectors * torch.where(values.imag < 0, 1j, 1)
    return torch.view_as_real(values), vectors.real


@witness("1.7")
def eig_gives_pairs_of_reals():
    a = torch.tensor([[4.0, 1.0, 0.0], [-2.0, 3.0, 1.0], [0.0, 0.5, 9.0]])
    values, vectors = torch.eig(a, eigenvectors=True)
    return values, vectors * vectors[0].sign(), a.eig()[0]


@replaces("torch.matrix_rank")
def matrix_rank(input, tol=None, symmetric=False):
    """use torch.linalg.matrix_rank, where symmetric= is hermitian="""
    if is_given(symmetric) or (is_flag(tol) and tol):
        assume("a matrix that is said to be symmetric is so")
    if is_flag(tol):  # an overload had `symmetric` in second place
        return torch.linalg.matrix_rank(input.mT if tol else input, hermitian=tol)
    if not is_literal(tol) and not is_given(symmetric):
        assume("the second argument is a tolerance, and no flag")
    matrix = input.mT if is_given(symmetric) else input  # it read the other triangle
    if is_given(tol):
        return torch.linalg.matrix_rank(matrix, tol, hermitian=symmetric)
    return torch.linalg.matrix_rank(matrix, hermitian=symmetric)


@witness("1.7")
def matrix_rank_takes_a_flag_or_a_tolerance():
    a = torch.tensor([[1.0, 1.0], [0.0, 1.0]])
    return (
        torch.matrix_rank(a),
        torch.matrix_rank(a, True),
        torch.matrix_rank(a, 0.7),
        torch.matrix_rank(a, tol=0.1, symmetric=True),
    )


@replaces("torch.lu", method=True)
def lu(A, pivot=True, get_infos=False):
    """use torch.linalg.lu_factor, or lu_factor_ex to get the infos"""
    assume("the call is not under autocast, which casts only for the old function")
    if get_infos:
        return torch.linalg.lu_factor_ex(A, pivot=pivot)
    assume("the matrix is not singular")
    return torch.linalg.lu_factor(A, pivot=pivot)


@replaces("torch.lu_solve", method=True)
def lu_solve(input, LU_data, LU_pivots, *, out=None):
    """use torch.linalg.lu_solve, which takes the right-hand side last"""
    assume("the call is not under autocast, which casts only for the old function")
    return torch.linalg.lu_solve(LU_data, LU_pivots, input, out=out)


@witness("1.13")
def lu_solve_takes_the_right_hand_side_first():
    a = torch.tensor([[1.0, 1.0], [-2.0, 3.0]])
    factors, pivots = torch.lu(a)
    return torch.lu(a, get_infos=True), torch.lu_solve(torch.eye(2), factors, pivots)


@witness("1.13")
def a_mock_counted_the_calls_of_cholesky():
    from unittest import mock

    with mock.patch("torch.cholesky", wraps=torch.cholesky) as spy:
        factor = torch.cholesky(torch.tensor([[4.0]]))
    return factor, spy.call_count
