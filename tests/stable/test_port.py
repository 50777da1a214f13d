"""What the port writes for C++, and what it leaves to a person."""

import random
from textwrap import dedent

import pytest

from tests.stable.support import PORT, SETUP, all_files
from tests.support import CASES

T = "torch::stable::Tensor"


def in_function(statements):
    return f"void f(at::Tensor x, at::Tensor y) {{\n  {statements}\n}}\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("auto* p = x.data_ptr<float>();", "auto* p = x.mutable_data_ptr<float>();"),
        (
            "g(x.contiguous().data<int>());",
            "g(torch::stable::contiguous(x).mutable_data_ptr<int>());",
        ),
        ("y = at::zeros({2}, x.options());", "y = torch::stable::new_zeros(x, {2});"),
        ("y = at::ones({2}, x.options());", "y = compat::ones({2}, compat::options(x));"),
        ("g(x.type().is_cuda());", "g(x.is_cuda());"),
        ("x[0] = y;", "compat::copy_(torch::stable::select(x, 0, 0), y);"),
        (
            'AT_ERROR("no ", x.sizes());',
            'STD_TORCH_CHECK(false, "no ", compat::to_string(x.sizes()));',
        ),
        ("c10::cuda::CUDAGuard guard(x.device());", "compat::CUDAGuard guard(x.device());"),
        ("g(at::cuda::getCurrentCUDAStream(1).stream());", "g(compat::getCurrentCUDAStream(1));"),
        ("y = x /* why */.clone();", "y = torch::stable::clone(x); /* why */"),
        ("x.resize_({x.size(0)}).zero_();", "compat::zero_(compat::resize_(x, {x.size(0)}));"),
        ("torch::autograd::Variable v = x.t();", f"{T} v = compat::t(x);"),
        (
            "x[0] = x.zero_();",
            "compat::copy_(torch::stable::select(x, 0, 0), torch::stable::zero_(x));",
        ),
        # These are not torch's.
        ("std::vector<int> v; g(v.data(), v[0], v.size());", None),
        ("Eigen::Matrix3f m; g(m.transpose().sum(), m * 2);", None),
        ('g("at::Tensor"); // x.contiguous()', None),
    ],
)
def test_a_statement(port, old, new):
    extension, code = port(in_function(old))
    assert extension["state"] == "ported"
    assert code.splitlines()[1].strip() == (new or old)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (in_function("g(x * 2);"), "the operator * on a tensor"),
        (in_function("y += x;"), "the operator += on a tensor"),
        ("#define SET(a, b) a = b\n" + in_function("SET(x[0], y);"), "may copy into it"),
        ("#define FIRST x[0]\n" + in_function("FIRST = y;"), "may copy into it"),
        ("struct S { at::Tensor at(int); } s;\n" + in_function("s.at(0) = y;"), "may copy into it"),
        (in_function("int i = 0; x[i++].copy_(y[i]);"), "evaluated in any order"),
        (in_function("int i = 0; x[i] = y[i++];"), "evaluated in any order"),
        (in_function("x.unsqueeze_(0).expand({x.size(1), 2});"), "evaluated in any order"),
        (in_function("at::rand({2, 2}).mm(at::randn({2, 2}));"), "evaluated in any order"),
        ("void view(const at::Tensor&, int);\n" + in_function("view(x, 1);"), "rename yours"),
        (
            "#include <ATen/NumericUtils.h>\nusing namespace at;\nfloat e = exp(1.f);\n",
            "write std::exp",
        ),
        (
            'int f(c10::complex<float>);\nPYBIND11_MODULE(n, m) { m.def("f", f); }\n',
            "no stable caster for c10::complex",
        ),
        (in_function("g(caffe2::TypeMeta::Make<float>());"), "TypeMeta::Make is not ported"),
        (in_function("x.add_(y);"), "cannot pass an at::Scalar"),
        (in_function("g(x.requires_grad());"), "autograd state"),
        (in_function("std::cout << x;"), "cannot print this value"),
        (in_function("x.index({0});"), "indexing has no stable form"),
        (in_function("THCudaCheck(0);"), "run `migrate repair` first"),
        (in_function("int compat = x.dim();"), "the name compat is needed"),
        ("void f() { try { g(); } catch (const c10::Error&) {} }\n", "std::runtime_error"),
        ("namespace at { void f(Tensor x); }\n", "a namespace of its own"),
        ("#include <torchvision/vision.h>\n", "is built on ATen"),
        ("#ifdef C10_CUDA_API\n#endif\n", "keep one branch"),
        (
            "template <class V> auto flip(V v) { return v.transpose(0, 1); }\n"
            + in_function("flip(x); flip(Matrix());"),
            "torch's only in some uses",
        ),
        ('void f(at::Tensor x);\nTORCH_LIBRARY(n, m) { m.def("f", f); }\n', '"f(Tensor _0) -> ()"'),
        (
            'void f(at::Tensor x);\nTORCH_LIBRARY_IMPL(n, Meta, m) { m.impl("f", f); }\n',
            "register_fake",
        ),
        (
            'TORCH_LIBRARY_IMPL(n, CPU, m) { m.impl("f", [](at::Tensor) {}); }\n',
            "name of a function",
        ),
        (
            'void f(at::TensorOptions);\nPYBIND11_MODULE(n, m) { m.def("f", f); }\n',
            "no stable caster",
        ),
    ],
)
def test_what_needs_a_person_is_named_and_nothing_changes(port, project, code, reason):
    extension, after = port(code)
    assert (extension["state"], after) == ("blocked", code)
    assert reason in extension["blockers"][0]["message"]
    assert sorted(path.name for path in all_files(project)) == ["ext.cpp", "setup.py"]


def test_an_unknown_namespace_does_not_make_other_names_torchs(port):
    extension, _ = port("using namespace torch::indexing;\nint f() { return int(g(true)); }\n")
    assert [blocker["line"] for blocker in extension["blockers"]] == [3]


def test_a_macro_may_assign_to_a_variable(port):
    _, code = port("#define PACK(t) (t) = t.contiguous()\n" + in_function("PACK(x);"))
    assert code.startswith("#define PACK(t) (t) = torch::stable::contiguous(t)\n")


@pytest.mark.parametrize(
    ("target", "macro"), [("2.10", "COMPAT_LIBRARY"), ("2.14", "STABLE_TORCH_LIBRARY")]
)
def test_a_namespace_that_is_a_macro_is_still_expanded(port, project, target, macro):
    _, code = port('TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) { m.def("f() -> ()"); }\n', target)
    assert code.startswith(f"{macro}(TORCH_EXTENSION_NAME, m)")
    assert ('#include "stable_compat.h"' in project.read("ext.cpp")) == (target == "2.10")


def test_a_kernel_keeps_its_body(port):
    kernel = "__global__ void k(at::Half* x) {\n  x[0] = static_cast<at::Half>(x[1] * 2);\n}\n"
    _, code = port(kernel + in_function("k<<<1, 1>>>(x.data_ptr<at::Half>());"), name="ext.cu")
    assert kernel.partition("\n")[2] in code
    assert "k<<<1, 1>>>(x.mutable_data_ptr<torch::headeronly::Half>());" in code


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            """
            at::Tensor f(at::Tensor x,
                         int n);
            """,
            f"""
            {T} f({T} x,
                                    int n);
            """,
        ),
        (
            """
            void f(at::Tensor first, at::Tensor second, at::Tensor third, at::Tensor fourth);
            """,
            f"""
            void f({T} first, {T} second, {T} third,
                   {T} fourth);
            """,
        ),
        (
            """
            void f(at::Tensor x, at::Tensor y) {
              const at::Tensor the_chosen = x.dim() > 2 ? x.transpose(0, 1) : y.unsqueeze(0);
            }
            """,
            f"""
            void f({T} x, {T} y) {{
              const {T} the_chosen =
                  x.dim() > 2 ? torch::stable::transpose(x, 0, 1) : torch::stable::unsqueeze(y, 0);
            }}
            """,
        ),
        (
            """
            #define CHECK(x)                       \\
              TORCH_CHECK(x.is_cuda(), "no GPU");  \\
              TORCH_CHECK(x.is_contiguous())
            """,
            """
            #define CHECK(x)                          \\
              STD_TORCH_CHECK(x.is_cuda(), "no GPU"); \\
              STD_TORCH_CHECK(x.is_contiguous())
            """,
        ),
        (
            """
            namespace n {

            using c10::cuda::CUDAGuard;
            using c10::cuda::getCurrentCUDAStream;

            void f() { g(getCurrentCUDAStream()); }
            }
            """,
            """
            namespace n {

            void f() { g(compat::getCurrentCUDAStream()); }
            }
            """,
        ),
        (
            """
            using namespace at;
            Tensor f(Tensor x) { return zeros_like(x); }
            """,
            f"""
            using {T};
            Tensor f(Tensor x) {{ return compat::zeros_like(x); }}
            """,
        ),
        (
            """
            void f(at::Tensor& x);
            TORCH_LIBRARY(n, m) {
              m.def("f(Tensor(a!) x) -> ()");
              m.impl("f", torch::kCUDA, &f);
            }
            """,
            f"""
            void f({T}& x);
            STABLE_TORCH_LIBRARY(n, m) {{
              m.def("f(Tensor(a!) x) -> ()");
            }}

            STABLE_TORCH_LIBRARY_IMPL(n, CUDA, m) {{
              m.impl("f", TORCH_BOX(&f));
            }}
            """,
        ),
    ],
    ids=["aligned", "too long", "assignment", "macro", "using", "namespace", "key"],
)
def test_the_layout_is_the_authors(port, old, new):
    _, code = port(dedent(old).lstrip("\n"))
    assert code == dedent(new).lstrip("\n")


@pytest.mark.parametrize(
    ("statement", "header"),
    [
        ("g(exp(1.5f));", "<math.h>"),  # or else that is the exp of a double
        ("g(abs(1.5f));", "<stdlib.h>"),
        ("std::map<int, int> m;", "<map>"),
    ],
)
def test_a_header_that_aten_brought_is_included(port, project, statement, header):
    port(in_function(statement))
    assert f"#include {header}\n" in project.read("ext.cpp")


@pytest.mark.parametrize(
    ("macro", "header"),
    [
        ("CUDART_VERSION", "cuda_runtime.h"),
        ("CUBLAS_VERSION", "cublas_v2.h"),
        ("PY_MAJOR_VERSION", "Python.h"),
        ("PYBIND11_VERSION_MAJOR", "pybind11/pybind11.h"),
    ],
)
def test_an_if_still_sees_the_macro_that_it_tests(port, project, macro, header):
    includes = "#include <ATen/cuda/CUDAContext.h>\n#include <c10/cuda/CUDAGuard.h>\n"
    port(f"#ifdef GPU\n{includes}#endif\n#if {macro} > 1\nint a;\n#endif\n")
    assert project.read("ext.cpp").count(f"#include <{header}>\n") == 1


def test_a_header_that_knows_no_torch_keeps_its_overloads(port, project):
    project.write({"a.h": '#include "b.h"\n', "b.h": "float g(float v) { return exp(v); }\n"})
    port('#include "a.h"\n' + in_function("g(1);"))
    assert "#include <math.h>\n" in project.read("ext.cpp")


@pytest.mark.parametrize(
    ("script", "text", "had_math_h"),
    [("setup.py", SETUP, True), ("CMakeLists.txt", "add_library(ext SHARED ext.cpp)\n", False)],
)
def test_torch_h_brought_math_h_only_under_torchs_builder(project, script, text, had_math_h):
    code = "#include <torch/torch.h>\n" + in_function("g(exp(1.5f));")
    project.write({script: text, "ext.cpp": code})
    assert project.run(*PORT).exit_code == 0
    assert ("#include <math.h>\n" in project.read("ext.cpp")) == had_math_h


@pytest.mark.parametrize(
    ("code", "oldest"),
    [
        (in_function("g(x.dim());"), "2.10"),
        (in_function("g(x.layout());"), "2.11"),
        ('int f(int);\nPYBIND11_MODULE(n, m) { m.def("f", &f); }\n', "2.10"),
        ('int f(at::Tensor);\nPYBIND11_MODULE(n, m) { m.def("f", &f); }\n', "2.14"),
    ],
)
def test_the_oldest_target_is_that_of_the_newest_need(port, code, oldest):
    extension, _ = port(code, target="2.10")
    assert extension["oldest_torch"] == oldest
    assert extension["state"] == ("ported" if oldest == "2.10" else "held back")


def test_damaged_code_is_no_internal_error(project):
    """Each round drops, repeats or swaps some pieces of a file that has every idiom."""
    pieces = (CASES / "stable" / "idioms.h").read_text().split(" ")
    generator = random.Random(0)
    for _ in range(25):
        start = generator.randrange(len(pieces) - 150)
        damaged = pieces[start : start + 150]
        for _ in range(4):
            replacement = generator.choices(pieces, k=generator.randrange(3))
            place = generator.randrange(len(damaged))
            damaged[place : place + 1] = replacement
        code = "#include <ATen/ATen.h>\nusing namespace at;\n" + " ".join(damaged)
        project.write(
            {"setup.py": 'from torch.utils.cpp_extension import load\nload("e", "e.cpp")\n'}
        )
        project.write({"e.cpp": code})
        result = project.run("stable", "--diff", "--unsafe-fixes")
        assert "internal error" not in result.output, code
