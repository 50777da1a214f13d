import pytest

from migrate.releases.foreach import SIGNATURES
from tests.support import as_bytes, assert_rewrites, assert_stays, outcome


def module(body):
    return b"import torch\n" + as_bytes(body) + b"\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("neg(self=xs)", "neg(xs)"),
        ("add(xs, other=z, alpha=2)", "add(xs, z, alpha=2)"),
        ("add(xs, other=[a, b])", "add(xs, [a, b])"),
        ("add(xs, other=z,)", "add(xs, z, alpha=1,)"),
        ("add(xs, scalar=z)", "add(xs, z)"),
        ("add(xs, alpha=2, other=f())", "add(xs, f(), alpha=2)"),
        ("add(*pair, alpha=2)", "add(*pair, alpha=2)"),
        ("sub(other=b, self=a)", "sub(a, b)"),
        ("norm(xs, 1, dtype)", "norm(xs, ord=1, dtype=dtype)"),
        ("norm(xs, dtype=d, ord=1)", "norm(xs, dtype=d, ord=1)"),
        ("norm(xs, n := 2)", "norm(xs, ord=(n := 2))"),
        ("norm(x for x in xs)", "norm(x for x in xs)"),
        ("copy_(xs, ys, True)", "copy_(xs, ys, non_blocking=True)"),
        ("clone(self=xs, memory_format=m)", "clone(xs, memory_format=m)"),
        ("pow(self=2, exponent=xs)", "pow(2, xs)"),
        ("addcmul(a, b, c, scalars = s)", "addcmul(a, b, c, value = s)"),
        ("lerp(_v0, _vv1, weight='é')", "lerp(_v0, _vv1, 'é')"),
        ("sub(other=torch._foreach_norm(b, 1), self=0)", "sub(0, torch.foreach.norm(b, ord=1))"),
        (
            "lerp(a, b, weight=torch._foreach_norm(c, 1))",
            "lerp(a, b, torch.foreach.norm(c, ord=1))",
        ),
        ("add(\n  xs,\n  other=z,  # why\n)", "add(\n  xs,\n  z,  # why\n  alpha=1,\n)"),
        ("add(\n  xs,\n  other=z\n)", "add(\n  xs,\n  z,\n  alpha=1\n)"),
        ("add(\n  xs,\n  other=z)", "add(\n  xs,\n  z,\n  alpha=1)"),
        ("add(\n  xs,\n  other=z  # why\n)", "add(\n  xs,\n  z, alpha=1  # why\n)"),
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_arguments(before, after, newline):
    before, after = module(f"torch._foreach_{before}"), module(f"torch.foreach.{after}")
    assert_rewrites(before.replace(b"\n", newline), after.replace(b"\n", newline), "a.py")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("add(xs, x2=ys)", "x2= has no known counterpart"),
        ("add(xs, ys, 2)", "more positional arguments"),
        ("add(xs, ys, other=zs)", "repeats"),
        ("lerp(xs, ys)", "lacks"),
        ("lerp(*pair, weight=w)", "*args"),
        ("copy_(*pair)", "*args"),
        ("sub(other=f(), self=xs)", "order in which they run"),
        ("sub(other=b,  # second\n self=a)", "comment"),
        ("lerp(a, b, weight=  # why\n w)", "comment"),
    ],
)
def test_what_stays_says_why(call, reason):
    assert_stays(module(f"torch._foreach_{call}"), "a.py", reason)


def test_a_local_name_may_move_past_a_call_that_cannot_rebind_it():
    function = "def f(xs, lr):\n    %s\n    torch.%s"
    assert_rewrites(
        module(function % ("pass", "_foreach_add_(xs, alpha=lr, other=g())")),
        module(function % ("pass", "foreach.add_(xs, g(), alpha=lr)")),
        "a.py",
    )
    rebinding = "def g():\n        nonlocal lr\n        lr = 2"
    text = module(function % (rebinding, "_foreach_add_(xs, alpha=lr, other=g())"))
    assert_stays(text, "a.py", "order")


def test_arguments_stay_under_their_parenthesis():
    before = """
    torch._foreach_add_(xs,
                        torch._foreach_mul(ys,
                                           2))
    """
    after = """
    torch.foreach.add_(xs,
                       torch.foreach.mul(ys,
                                         2))
    """
    assert_rewrites(module(before), module(after), "a.py")


def test_a_multiline_string_is_never_realigned():
    text = '_foreach_add_(xs, f("""\n                    text"""))'
    assert_rewrites(module(f"torch.{text}"), module(f"torch.foreach.{text[9:]}"), "a.py")


def test_a_sum_that_overflows_libcst_is_migrated():
    total = " + ".join(["1.0"] * 400)
    assert_rewrites(
        module(f"torch._foreach_mul_(xs, scalar={total})"),
        module(f"torch.foreach.mul_(xs, {total})"),
        "a.py",
    )


SAMPLES = {
    "List[Tensor]": ["tensors()"],
    "Tensor": ["torch.tensor(0.3, dtype=torch.float64)", "torch.tensor([0.3, 0.7])"],
    "number": ["0.3", "torch.tensor(0.3, dtype=torch.float64)"],
    "List[number]": ["[0.3, 0.7]"],
    "bool": ["True"],
}
OPTIONS = {"dtype": ["torch.float64"], "memory_format": ["torch.contiguous_format"]}


def spellings(schema):
    """Calls of one overload, with each number of arguments passed by position."""
    from itertools import product

    arguments = schema.arguments
    for values in product(
        *(OPTIONS.get(argument.name) or SAMPLES[str(argument.type)] for argument in arguments)
    ):
        for count in range(sum(not argument.kwarg_only for argument in arguments) + 1):
            for stop in {
                len(arguments),
                sum(not argument.has_default_value() for argument in arguments),
            }:
                named = [f"{a.name}={v}" for a, v in zip(arguments, values, strict=True)]
                yield ", ".join([*values[:count], *named[count:]][:stop])


@pytest.mark.torch
@pytest.mark.parametrize("op", SIGNATURES)
def test_every_overload_and_spelling_gives_the_same_bits(op):
    import torch

    from tests.oracles.same_result import leaves

    def run(text, dtype):
        torch.manual_seed(0)
        scope = {"tensors": lambda: [(torch.rand(30, 30) * 9 + 1).to(dtype) for _ in range(2)]}
        exec(text, scope)
        return list(leaves(scope["result"]))

    packet = getattr(torch.ops.aten, f"_foreach_{op}")
    schemas = [getattr(packet, name)._schema for name in packet.overloads() if "out" not in name]
    for schema in schemas:
        compared = 0
        for arguments in set(spellings(schema)):
            before = module(f"result = torch._foreach_{op}({arguments})")
            result = outcome(before, "a.py")
            for dtype in (torch.float32, torch.float16, torch.int32):
                try:
                    expected = run(before, dtype)
                except (RuntimeError, TypeError):
                    continue
                assert result.if_written[0].safety, arguments
                assert run(result.data, dtype) == expected, arguments
                compared += result.data != before
        assert compared, schema
