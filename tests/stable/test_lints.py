"""The lints of ports made by hand. Each rule's text has its plainest examples."""

import random

import pytest

from migrate.cpp.stable.reading.schemas import parse_schema
from tests.stable.support import SETUP

HEAD = """\
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
using torch::stable::Tensor;
"""
WITH_TARGET = SETUP.replace(
    "])])", '], define_macros=[("TORCH_TARGET_VERSION", "0x020a000000000000")])])'
)


@pytest.fixture
def lint(project):
    def run(code, setup=WITH_TARGET, **files):
        project.write({"setup.py": setup, "ext.cpp": HEAD + code, **files})
        return [finding["rule"] for finding in project.report("check")["findings"]]

    return run


def registered(declaration, schema):
    return f"""{declaration};
STABLE_TORCH_LIBRARY(n, m) {{ m.def("{schema}"); }}
STABLE_TORCH_LIBRARY_IMPL(n, CPU, m) {{ m.impl("f", TORCH_BOX(&f)); }}
"""


@pytest.mark.parametrize(
    ("declaration", "schema", "rules"),
    [
        (
            "Tensor f(const Tensor& x, double a, int64_t n)",
            "f(Tensor x, float a, int n=1) -> Tensor",
            [],
        ),
        ("void f(Tensor& x, std::optional<Tensor> y)", "f(Tensor! x, *, Tensor? y=None) -> ()", []),
        (
            "std::tuple<Tensor, Tensor> f(std::vector<int64_t> s)",
            "f(int[2] s=[1, 2]) -> (Tensor, Tensor b)",
            [],
        ),
        ("auto f(Mine x)", "f(Tensor x) -> (Tensor, Tensor)", []),
        ("void f(std::optional<float> a)", "f(float? a) -> ()", ["stable-boxed-number"]),
        ("void f(std::vector<int> n)", "f(int[] n) -> ()", ["stable-boxed-number"]),
        ("void f(Tensor x)", "f(Tensor x, int n) -> ()", ["stable-schema-mismatch"]),
        ("void f(Tensor x)", "f(Tensor? x) -> ()", ["stable-schema-mismatch"]),
        ("void f(int64_t a)", "f(float a) -> ()", ["stable-schema-mismatch"]),
        ("Tensor f(Tensor x)", "f(Tensor x) -> ()", ["stable-schema-mismatch"]),
    ],
)
def test_a_kernel_and_its_schema(lint, declaration, schema, rules):
    assert lint(registered(declaration, schema)) == rules


def test_the_schema_and_the_function_may_be_in_other_files(lint):
    code = (
        '#include "ops.h"\nSTABLE_TORCH_LIBRARY_IMPL(n, CPU, m) { m.impl("f", TORCH_BOX(&f)); }\n'
    )
    schemas = HEAD + 'STABLE_TORCH_LIBRARY(n, m) { m.def("f(Tensor x, int n) -> ()"); }\n'
    files = {"ops.h": "void f(torch::stable::Tensor x);\n", "schemas.cpp": schemas}
    assert lint(code, **files) == ["stable-schema-mismatch"]


@pytest.mark.parametrize(
    ("statements", "rules"),
    [
        ("auto s = getCurrentStream(0); g((cudaStream_t)s.id());", ["stable-stream-id"]),
        ("auto id = getCurrentStream(0).id(); g(cudaStream_t(id));", ["stable-stream-id"]),
        ("Worker w; g(reinterpret_cast<cudaStream_t>(w.id()));", []),
        ("torch::stable::tensor_to_pyobject(x);", ["stable-above-target"]),
        (
            "\n#if TORCH_FEATURE_VERSION >= TORCH_VERSION_2_14_0\n"
            "torch::stable::tensor_to_pyobject(x);\n#endif\n",
            [],
        ),
    ],
)
def test_a_statement(lint, statements, rules):
    assert lint(f"void f(Tensor x) {{ {statements} }}\n") == rules


def test_a_missing_target(lint):
    assert lint("", setup=SETUP) == ["stable-missing-target"]
    assert lint("#include <ATen/ATen.h>\n", setup=SETUP) == []


def test_any_text_is_a_schema_or_is_none():
    generator = random.Random(0)
    pieces = [
        "f",
        "(",
        ")",
        "->",
        "Tensor",
        "(a!)",
        " x",
        ",",
        "*",
        "=",
        "[",
        "]",
        "?",
        "'",
        "::",
        ".",
    ]
    parsed = 0
    for _ in range(5000):
        inside = "".join(generator.choices(pieces, k=generator.randrange(5)))
        text = generator.choice([f"f({inside}) -> ()", f"f() -> {inside}", inside])
        parsed += parse_schema(text) is not None
    assert 0 < parsed < 5000
