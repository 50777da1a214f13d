"""Moved headers, checks, case labels and qualified names. In each text, `|` is a line break."""

# ruff: noqa: E501  (one case to a line)

import re

import pytest

from migrate.cpp.model.removed import QUALIFIED
from tests.cpp.test_old_extensions import repaired
from tests.support import lines, outcome

ATEN = "#include <ATen/ATen.h>|"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '#include "ATen/CUDAGeneratorImpl.h" // a',
            '#include "ATen/cuda/CUDAGeneratorImpl.h" // a',
        ),
        ("#include <c10d/Store.hpp>", "#include <torch/csrc/distributed/c10d/Store.hpp>"),
        ('DCHECK_GE(a, 1) << "few";', 'TORCH_DCHECK_GE(a, 1) << "few";'),
        ("#define SAME(a, b) DCHECK_EQ(a, b)", "#define SAME(a, b) TORCH_DCHECK_EQ(a, b)"),
        ('AT_INDEX_ERROR("no ", i);', 'TORCH_CHECK_INDEX(false, "no ", i);'),
        ('AT_INDEX_ERROR(|  "no");', 'TORCH_CHECK_INDEX(false,|  "no");'),
        (
            "at::Tensor x;|g(c10::guts::to_string(x.dim()));",
            "at::Tensor x;|g(std::to_string(x.dim()));",
        ),
        ("using A = ::c10::guts::conjunction<B>;", "using A = ::std::conjunction<B>;"),
        (
            'auto r = torch::jit::RegisterOperators().op("a::f", &f);',
            'auto r = torch::RegisterOperators().op("a::f", &f);',
        ),
        ('torch::jit::RegisterOperators r("a::f", &f);', 'torch::RegisterOperators r("a::f", &f);'),
        ("c10::string_view v;", "std::string_view v;"),
        (
            'if (a) AT_INDEX_ERROR("no"); else g();',
            'if (a) do { TORCH_CHECK_INDEX(false, "no"); } while (false); else g();',
        ),
        ("c10::intrusive_ptr<c10d::ProcessGroup::Work> w;", "c10::intrusive_ptr<c10d::Work> w;"),
        ("void f() { cudaThreadSynchronize(); }", "void f() { cudaDeviceSynchronize(); }"),
    ],
)
def test_safe_repair(before, after):
    assert repaired(ATEN + before) == (ATEN + after, [])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("#include <glog/logging.h>|CHECK_EQ(a, b);", []),
        ("#include <unknown.h>|CHECK_EQ(a, b);", ["note removed-name"]),
        ("#define CHECK_EQ(a, b) assert(a == b)|CHECK_EQ(a, b);", []),
        ("void f(int* p) { c10::guts::to_string(p); }", ["error removed-cpp-api"]),
        ("other::at::rfft(x);", []),
        ("at::rfft(x, 1);", ["error removed-cpp-api"]),
        ("namespace at { Tensor rfft(Tensor); }|auto y = at::rfft(x);", []),
        ("torch::jit::RegisterOperators r({first, second});", []),
        ("void f() { __shfl_down(v, 1); }", ["error removed-cuda-api"]),
        ("#if CUDA_VERSION < 9000|void f() { __shfl_down(v, 1); }|#endif", []),
        ("#ifdef FAST|void f() { __shfl_down(v, 1); }|#endif", ["note removed-cuda-api"]),
        ("#ifdef WITH_CUDA|auto op = cub::Max();|#endif", ["error removed-cuda-api"]),
        ("#ifndef USE_ROCM|auto op = cub::Sum();|#endif", ["error removed-cuda-api"]),
        ("#if defined(USE_ROCM)|auto op = cub::Sum();|#endif", []),
        ("#if CUB_VERSION < 200800|auto op = cub::Sum();|#endif", []),
        ("namespace cub { struct Max {}; }|auto op = cub::Max();", []),
        ("auto sum = Reduce(s).Sum(x) + other::Max(x);", []),
        ("texture<float, 1> table;", ["error removed-cuda-api"]),
        ("void f() { if (texture < 2) g(); }", []),
        ("int f() { cudaDeviceProp p; return p.clockRate; }", ["error removed-cuda-api"]),
        (
            "int f() { auto* p = getCurrentDeviceProperties(); return p->clockRate; }",
            ["error removed-cuda-api"],
        ),
        ("int f() { return getDeviceProperties(0)->clockRate; }", ["error removed-cuda-api"]),
        ("int f(hipDeviceProp_t p) { return p.clockRate + q.clockRate; }", []),
        ("bool f(at::Tensor x) { return x.is_variable(); }", ["error removed-cpp-api"]),
        ("auto f(at::Tensor x) { return x.t().cholesky(); }", ["error removed-cpp-api"]),
        ("auto f(at::Tensor x) { return at::qr(x); }", ["error removed-cpp-api"]),
        ("auto f(Matrix m) { return m.cholesky(); }", []),
        (
            "inline __device__ float lerp(float a, const float b, float) {}",
            ["error standard-clash"],
        ),
        (
            "#if __cplusplus < 202002L|float lerp(float a, float b, float t);|#endif",
            ["note standard-clash"],
        ),
        ("namespace own { float lerp(float a, float b, float t); }", []),
        ("struct A { float lerp(float a, float b, float t); };", []),
        ("float lerp(float a, float b, double t);", []),
        ("#define __any(x) __any_sync(~0, x)|bool b = __any(1);", []),
    ],
)
def test_not_touched(text, left):
    assert repaired(ATEN + text, "a.cu") == (ATEN + text, left)


def test_a_check_is_not_torchs_where_torch_is_out_of_sight():
    assert repaired("CHECK_EQ(a, b);") == ("CHECK_EQ(a, b);", [])


@pytest.mark.parametrize(
    ("arguments", "label"),
    [
        ('"f", at::kFloat, float, g', "at::kFloat: { using scalar_t = float; return g(); }"),
        ("at::kHalf, at::Half, g", "at::kHalf: { using scalar_t = at::Half; return g(); }"),
        ("at::kInt, int, g<a, b>", "at::kInt: { using scalar_t = int; return g<a, b>(); }"),
        ("N, D, T, __VA_ARGS__", "D: { using scalar_t = T; return __VA_ARGS__(); }"),
        ("at::kInt, /* why */ int, g", None),
    ],
)
def test_a_private_case_is_written_out_only_on_request(arguments, label):
    frame = ATEN + "int f() { switch (t) {|%s|} }"
    before = frame % f"AT_PRIVATE_CASE_TYPE({arguments})"
    assert repaired(before) == (before, ["error removed-macro"])
    after = outcome(lines(before), "a.cpp", unsafe=True, lint=True).data.decode()
    assert after == lines(frame % f"case {label}" if label else before)


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        (
            "a.cu",
            "#include <THC/THC.h>|#include <TH/TH.h>|void f(THCState*, THCudaTensor*);",
            "removed-header",
        ),
        (
            "a.cu",
            "void f(THCudaTensor* t) { THCudaCheck(THCudaTensor_zero(s, t)); }",
            "th-function",
        ),
        ("a.c", "#include <THC/THC.h>|extern THCState* state;", "removed-header"),
    ],
)
def test_a_file_that_needs_a_port_gets_one_error(name, text, rule):
    assert repaired(text, name) == (text, [f"error {rule}"])


def test_a_c_file_that_is_really_cpp_is_repaired():
    before = ATEN + "#include <THC/THC.h>|void f(at::Tensor x) { THCudaCheck(cudaFree(0)); }"
    after, left = repaired(before, "a.c")
    assert (after, left) == (repaired(before, "a.cpp")[0], [])
    assert "C10_CUDA_CHECK" in after


def test_a_comment_ends_at_a_lone_carriage_return():
    text = b"#include <ATen/ATen.h>\r// a\rvoid f(at::Tensor x) { x.data<float>(); }\r"
    assert outcome(text, "a.cpp", lint=True).data == text.replace(b"data", b"data_ptr")


SHARED = "std::shared_ptr<torch::jit::script::Module>"
WRAPPED = "«|std::make_shared<torch::jit::script::Module>(»torch::jit::load(p)«|)»"


@pytest.mark.parametrize(
    "text",
    [
        "#include <«|THC/»THCAtomics.cuh>",
        "auto a = torch::«linalg::|linalg_»pinv(f(x, y)«|, 1e-15»), b = torch::«linalg::|linalg_»pinv(x, 0.1);",
        "auto d = torch::«linalg::|»linalg_det(x);",
        f"void f() {{ auto net = {WRAPPED}; net->eval(); }}",
        f"struct A {{ {SHARED} net; void f() {{ net = {WRAPPED}; }} }};",
        f"struct A {{ {SHARED} net; A() : net({WRAPPED}) {{}} }};",
        "void f() { auto net = torch::jit::load(p); net.eval(); } void g(A* net) { net->h(); }",
        "auto a = torch::nn::LinearOptions(1, 2).«with_|»bias(false);",
        "void f(torch::nn::GRUOptions& o) { o.dropout(0).«|num_»layers(2); }",
        "struct Net { int layers(); }; int f(Net n, Other o) { return n.layers() + o.layers(); }",
        "void f(at::Tensor x) { at::ones(1, x.«|options().device(x.device().»type()«|)»); }",
    ],
)
def test_old_cpp(text):
    before, after = both_sides(text)
    assert repaired(before) == (after, [])


@pytest.mark.parametrize(
    "text",
    [
        f"using P = {SHARED}; P f() {{ return {WRAPPED}; }}",
        "torch::nn::LinearOptions f(); auto a = f().«with_|»bias(false);",
        "«c10|std»::variant<int, float> v;",
        "«c10::guts|std»::array<int, 2> a;",
        "auto a = «c10::guts|std»::apply(f, t);",
        "int f(std::string_view a); int f(«c10|std»::string_view a);",
        "using namespace torch; auto a = «linalg::|torch::linalg_»inv(x);",
        "#include <torch/«linalg|types».h>",
        "#include <«c10/util/Array.h|array»>",
    ],
)
def test_old_cpp_that_is_fixed_only_on_request(text):
    before, after = both_sides(text)
    assert repaired(before)[0] == before
    assert outcome(lines(before), "a.cpp", unsafe=True, lint=True).data.decode() == lines(after)


@pytest.mark.parametrize(
    "text",
    [
        "void f() { if (a) «AT|do { TORCH»_CHECK(x)«|; } while (false)»;|#ifdef A|else { «AT|TORCH»_CHECK(y); }|#endif|}",
        "#define C(x) «AT|do { TORCH»_CHECK(x)«|; } while (false)»|#define D(x) C(x)|void f() { if (a) D(b); else g(); }",
        "#define C(x) «AT|TORCH»_CHECK(x)|#define D(x) C(x); C(x)|void f() { D(b); if (a) C(b); }",
        "#define ELSE else|void f() { if (a) «AT|do { TORCH»_WARN(x)«|; } while (false)»; ELSE g(); }",
        "void f() { switch (a) { case B::c: «AT|TORCH»_CHECK(x); } }",
    ],
)
def test_a_check_keeps_its_wrapper_only_before_an_else(text):
    before, after = both_sides(text)
    assert repaired(before) == (after, [])


def both_sides(text):
    """The text before and after, where `«old|new»` marks each change."""
    return [ATEN + re.sub(r"«(.*?)\|(.*?)»", side, text) for side in (r"\1", r"\2")]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("torch::linalg::multi_dot_out(xs, out);", ["error removed-cpp-api"]),
        ("namespace la = torch::linalg;", ["error removed-cpp-api"]),
        ("using torch::linalg::inv;", ["error removed-cpp-api"]),
        ("auto y = linalg::inv(x);", []),
        ("auto o = torch::optim::AdamOptions(1).beta1(0.5);", ["error removed-cpp-member"]),
        (
            "void f(torch::optim::Adam& a) { a.options.learning_rate(1); }",
            ["error removed-cpp-member"],
        ),
        (
            "template <class T> void f(T o) { g(o)[0].with_bias(true); }",
            ["note removed-cpp-member"],
        ),
    ],
)
def test_old_cpp_that_needs_a_person(text, left):
    assert repaired(ATEN + text) == (ATEN + text, left)


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({"a.cpp": "#include <TH.h>|float f(float x) { return exp(x) + FLT_MAX; }"}, "cfloat math.h"),
        ({"a.cpp": "#include <TH.h>|#include <torch/extension.h>|int n = abs(1);"}, "torch/extension.h"),
        ({"a.cpp": "#include <TH.h>|int n = x.abs() + at::abs(x), log;"}, ""),
        ({"a.cpp": '#include <TH.h>|#include "b.h"', "b.h": "int n = abs(0.5);"}, "math.h"),
        ({"a.cpp": "#include <TH.h>", "b.cpp": '#include "a.cpp"|int n = abs(0.5);'}, "math.h"),
    ],
)  # fmt: skip
def test_what_th_brought_in_stays_included(project, files, written):
    project.write({name: lines(text) for name, text in files.items()})
    assert project.run("repair", "--unsafe-fixes").exit_code == 0
    assert re.findall("<(.*)>", project.read("a.cpp")) == written.split()


@pytest.mark.torch
def test_each_new_linalg_name_is_an_operator(torch_include):
    for name, row in QUALIFIED.items():
        if row.new and name.startswith("torch::linalg::"):
            function = row.new.removeprefix("torch::")
            header = torch_include / "ATen" / "ops" / f"{function.removesuffix('_out')}.h"
            assert f" {function}(" in header.read_text(), name
