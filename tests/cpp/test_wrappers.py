"""Which dtypes `migrate dtypes` gives for the uses of a project's own macros."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.cpp.dispatch.survey import survey
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.syntax.definitions import substituted
from migrate.cpp.syntax.lexer import Tokens
from migrate.project.context import Context
from tests.support import ROOT, lines

REALS = '#define REALS(T, ...) AT_DISPATCH_FLOATING_TYPES(T, "r", __VA_ARGS__)|'
OWN_CASE = "#define ONE(E, C, ...) case E: { using scalar_t = C; return __VA_ARGS__(); }|"


def unit_of(text):
    return CppUnit(lines(text).encode(), Context(Path("a.cpp")))


def rows(text):
    found = survey(unit_of(text)).dispatches
    return [" ".join([*row.dtypes, *(f"{name}?" for name in row.unresolved)]) for row in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REALS, []),
        ("THO_DISPATCH_V2_TMPL(THO_DISPATCH_SWITCH, THO_DISPATCH_CASE, t, n, g, kInt);", ["Int"]),
        ("#define OLD AT_DISPATCH_FLOATING_TYPES|OLD(t, n, g);", ["Double Float"]),
        (
            "#define BY(K, ...) AT_DISPATCH_##K##_TYPES(__VA_ARGS__)|BY(FLOATING, t, n, g);",
            ["Double Float"],
        ),
        ("#define W(rest...) AT_DISPATCH_FLOATING_TYPES(rest)|W(t, n, g);", ["Double Float"]),
        (
            "#define W(...) AT_DISPATCH_V2(t, n, AT_WRAP(g), __VA_ARGS__)|W(kInt, kHalf);",
            ["Int Half"],
        ),
        # A launch macro holds a whole dispatch for each tensor.
        (
            REALS + "#define GO AT_DISPATCH_INDEX_TYPES(i, n, [&] { REALS(t, [&] {}); })|GO;",
            ["Int Long", "Double Float"],
        ),
        (REALS + "REALS(t, [&] { REALS(u, [&] { g<a, b>(); }); });", ["Double Float"] * 2),
        (
            REALS + "REALS(t, g);|#undef REALS|"
            "#define REALS(T, F) AT_DISPATCH_REDUCED_FLOATING_TYPES(T, n, F)|REALS(t, g);",
            ["Double Float", "Half BFloat16"],
        ),
        (
            "#ifdef A|#define MORE kHalf|#else|#define MORE kBool|#endif|"
            "#define W(T) AT_DISPATCH_FLOATING_TYPES_AND(MORE, T, n, g)|W(t);",
            ["Double Float MORE?"],
        ),
        (REALS + "#if 0|REALS(t, g);|#endif", []),
        (
            "#define A(x) B(x)|#define B(x) A(x) AT_DISPATCH_FLOATING_TYPES(x, n, g)|A(t);",
            ["Double Float"],
        ),
        ('THEIR_DISPATCH_TYPES(x.scalar_type(), "n", [&] { g<scalar_t>(); });', ["...?"]),
        ("REGISTER_DISPATCH(stub, &kernel);", []),
        # By hand.
        (
            OWN_CASE + "#define CASES(F) ONE(at::kHalf, H, F) ONE(at::kInt, I, F)|"
            "#define PICK(T, ...) switch (T) { CASES(__VA_ARGS__) }|PICK(t, g);",
            ["Half Int ...?"],
        ),
        (OWN_CASE + "switch (t) { ONE(at::kHalf, H, g) }", []),
        (
            "#define PICK(T, F) switch (T) { AT_PRIVATE_CASE_TYPE(at::kHalf, H, F) }|PICK(t, g);",
            ["Half ...?"],
        ),
        (
            "#define DISPATCH_F(T) if (T == at::kHalf) f<H>(); else if (T == at::kInt) f<int>();|"
            "#define DISPATCH_G(T) if (T == at::kHalf) g<H>();|"
            "#define DISPATCH(T) if (flag) { DISPATCH_F(T) } else { DISPATCH_G(T) }|DISPATCH(t);",
            ["Half Int? ...?"],
        ),
        ('#define DISPATCH_OK(T) TORCH_CHECK(T == at::kHalf, "no")|DISPATCH_OK(t);', []),
    ],
)
def test_a_use_has_the_dtypes_of_its_expansion(text, expected):
    assert rows(text) == expected


def test_a_macro_that_doubles_forty_times_is_marked():
    doubling = "".join(f"#define M{n + 1}(T) M{n}(T) M{n}(T)|" for n in range(40))
    found = rows(f"#define M0(T) AT_DISPATCH_FLOATING_TYPES(T, n, g)|{doubling}M40(t);")
    assert "...?" in found


@pytest.mark.torch
def test_a_step_of_expansion_is_the_preprocessors():
    chance = random.Random(14)
    pieces = [
        "a",
        "b",
        "__VA_ARGS__",
        "x",
        "+",
        "#a",
        "a ## b",
        "x ## a ## y",
        "f(a)",
        "f(x, ## __VA_ARGS__)",
    ]
    text, ours = "", []
    for number in range(200):
        define = f"#define M{number}(a, b, ...) {' '.join(chance.choices(pieces, k=4))}"
        values = chance.choices(["", "p", "p q"], k=2) + ["r"] * chance.randrange(3)
        text += f"{define}\nM{number}({', '.join(values)}) ;\n"
        (definition,) = unit_of(define).definitions(f"M{number}")
        ours += [*substituted(definition, [value.encode().split() for value in values]), b";"]
    theirs = subprocess.check_output(["g++", "-E", "-P", "-x", "c++", "-"], input=text.encode())
    assert ours == Tokens(theirs).words


@pytest.mark.torch
def test_the_benchmark_agrees_with_the_preprocessor_and_sees_a_miss(project):
    source = REALS + "REALS(t, [&] { AT_DISPATCH_INDEX_TYPES(i, n, g); });"
    project.write({"src/a.cpp": lines(source), "src/b.cpp": lines("// @generated|" + source)})
    output = subprocess.check_output([sys.executable, ROOT / "benchmarks/wrappers.py", "."])
    assert output.split(b"\n")[-3:] == [b"    1 MISSED", b"    1 certain and equal", b""]
