"""Repairs for code that no longer builds. In each text, `|` is a line break."""

import json
import shutil

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import CASES, lines, outcome

FOLDER = CASES / "old-extensions"
INDEX = json.loads((FOLDER / "index.json").read_text())
DISPATCH = 'AT_DISPATCH_INDEX_TYPES(%s, "f", g);'


def repaired(text, name="a.cpp", floor=None):
    target = Target(Bound(TorchVersion.parse(floor), "") if floor else None)
    result = outcome(text.replace("|", "\n").encode(), name, lint=True, target=target)
    left = [f"{finding.level} {finding.rule}" for finding in result.if_written if not finding.fixed]
    return result.data.decode().replace("\n", "|"), left


@pytest.mark.parametrize("name", INDEX)
def test_case(project, name):
    shutil.copy(FOLDER / "before" / name, name)
    findings = project.report("check", "--ignore", "legacy-dispatch")["findings"]
    levels = {finding["level"] for finding in findings}
    assert (
        next((level for level in ("error", "warning") if level in levels), "fine")
        == INDEX[name]["before"]
    )
    assert project.run("cpp", ".").exit_code == 0
    assert project.read(name) == (FOLDER / "after" / name).read_text()


@pytest.mark.parametrize(
    "frame",
    [
        f"void f(Tensor* x) {{ {DISPATCH % 'x->%s()'} }}",
        f"void f(std::vector<at::Tensor> xs) {{ {DISPATCH % '(xs[0].contiguous().%s())'} }}",
        f"namespace at {{ class Tensor; }}|void f(Tensor x) {{ {DISPATCH % 'x.%s()'} }}",
        f"#define ON(x) {DISPATCH % 'x.%s()'}|void f(at::Tensor t) {{ ON(t); }}",
        f"#define ON {DISPATCH % 'x.%s()'}|void f(at::Tensor x) {{ ON; }}",
        f"#define ON(N, T) {DISPATCH % 'T'}|#define TWICE(...) ON(__VA_ARGS__)|"
        "void f(at::Tensor x) { TWICE(1, x.%s()); }",
        "#define ON(T) const auto& t = T; ::detail::scalar_type(t);|"
        "void f(at::Tensor x) { ON(x.%s()); }",
        'at::Tensor x;|#if A|AT_DISPATCH_INDEX_TYPES(x.%s(), "f", [&] {|#else|f([&] {|#endif|});',
    ],
)
def test_type_is_repaired_in_any_dispatch(frame):
    assert repaired(frame % "type") == (frame % "scalar_type", [])


def test_a_dispatch_macro_in_another_file(project):
    project.write({"inc/on.h": "#define ON(G, T) switch (::detail::scalar_type(T)) {}"})
    project.write(
        {"src/a.cu": '#include "on.h"\nat::Tensor x;\nON(1, x.type());\nOTHER(1, x.type());'}
    )
    project.run("cpp", "src")
    assert project.read("src/a.cu").endswith("ON(1, x.scalar_type());\nOTHER(1, x.type());")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("#define ON(T) ::detail::scalar_type(T); T.scalarType();|ON(x.type())", []),
        (f"void f(at::Tensor x) {{ {DISPATCH % 'x.device().type()'} }}", []),
        (f"struct Tensor {{}};|void f(Tensor x) {{ {DISPATCH % 'x.type()'} }}", []),
        (
            f"struct A {{ int type(); }};|void f() {{ {DISPATCH % 'get().type()'} }}",
            ["note dispatch-on-type"],
        ),
        ("bool f(at::Tensor a, at::Tensor b) { return a.type() == b.type(); }", []),
        ("bool f(at::Tensor a) { return s.data < b && c > (); }", []),
        (
            "struct B { template <class T> T data(); };|void f(B b, at::Tensor) { b.data<int>(); }",
            [],
        ),
        ("#include <torch/all.h>|#define C(x) x.data<int>()", ["note deprecated-tensor-api"]),
        ("using namespace at;|using IntList = std::list<int>;|IntList a = Tag::IntList;", []),
        ("inline int THCCeilDiv(int a, long b);|int n = THCCeilDiv(1, 2L);", []),
        ("#ifndef TORCH_CHECK|#define TORCH_CHECK AT_CHECK|#endif", []),
        ("#if TORCH_VERSION_MAJOR < 2 && TORCH_VERSION_MINOR < 11|#include <THC/THC.h>|#endif", []),
        ("#if TORCH_VERSION_MINOR < 11|#include <THC/THC.h>|#endif", ["error removed-header"]),
        ("#if OLD_PYTORCH|#include <THC/THC.h>|#endif", ["note removed-header"]),
        ("#include <THC/THCAtomics.muh>", []),
        (
            f"#define ON(T) at::zeros(1, T); {DISPATCH % 'T'}|at::Tensor x;|ON(x.type())",
            ["error dispatch-on-type"],
        ),
        ("using namespace ov;|void f(Tensor x) { x.data<float>(); }", []),
        (
            "at::Tensor t;|template <class Tensor> void f(Tensor x) { x.data<float>(); }",
            ["note deprecated-tensor-api"],
        ),
        (f"struct B {{}};|void f(std::vector<B> v) {{ {DISPATCH % 'v[0].type()'} }}", []),
        ("using namespace c10;|enum class K { Int, IntList };|K k = K::IntList;", []),
        ("THCNumerics<float>::exp(a);", ["error th-function"]),
        ("f(THCudaMalloc(state, &p, 8));", ["error removed-name"]),
        ("#include <THC/THCAtomics.cuh>|int n = THREADS_PER_BLOCK;", []),
        ('THArgCheck(ok, 2, "got %d", n);', ["error removed-name"]),
        ("THCudaFree(next(), p);", ["error removed-name"]),
        ("void f(THCState* state);", ["error thc-state"]),
        (
            "extern THCState* s;|void f() { THCudaBlas_Sgemm(s); }",
            ["error thc-state", "error th-function"],
        ),
    ],
)
def test_not_touched(text, left):
    assert repaired(text) == (text, left)


def test_a_function_of_a_project_header_is_no_removed_name(project):
    project.write({"shim.h": "template <class T> T THCCeilDiv(T a, T b);"})
    project.write({"a.cu": '#include "shim.h"\nint n = THCCeilDiv(1, 2);'})
    assert project.flagged("cpp", ".") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "#include <THC/THC.h>|cublasHandle_t a;|cusparseHandle_t b;|cudaStream_t c;",
            "#include <cublas_v2.h>|#include <cusparse.h>|#include <cuda_runtime.h>|"
            "cublasHandle_t a;|cusparseHandle_t b;|cudaStream_t c;",
        ),
        (
            "using c10::IntList;|void f(IntList a);",
            "using IntList = c10::IntArrayRef;|void f(IntList a);",
        ),
        (
            "at::Tensor a, b;|" + DISPATCH % "c ? a.type() : b.type()",
            "at::Tensor a, b;|" + DISPATCH % "c ? a.scalar_type() : b.scalar_type()",
        ),
        (
            "#include <torch/all.h>|#define C(x) x.type().is_cuda()",
            "#include <torch/all.h>|#define C(x) x.is_cuda()",
        ),
        (
            f"void f(const at::DeprecatedTypeProperties& t) {{ {DISPATCH % 't'} }}",
            f"void f(const at::DeprecatedTypeProperties& t) {{ {DISPATCH % 't.scalarType()'} }}",
        ),
        (
            "void f() { auto s = at::globalContext().lazyInitCUDA(); }",
            "void f() { at::globalContext().lazyInitCUDA(); }",
        ),
        (
            "#ifndef TORCH_VERSION_UTILS_H|AT_WARN(a);|#endif",
            "#ifndef TORCH_VERSION_UTILS_H|TORCH_WARN(a);|#endif",
        ),
        ("#include <TH/TH.h> // why|int a;", "// why|int a;"),
        (
            "#include <a.h>|void f() {|  THCState* s = at::globalContext().lazyInitCUDA();|"
            "  THCudaFree(s, THCudaMalloc(s, n));|}",
            "#include <a.h>|#include <c10/cuda/CUDACachingAllocator.h>|void f() {|"
            "  at::globalContext().lazyInitCUDA();|  c10::cuda::CUDACachingAllocator::raw_delete("
            "c10::cuda::CUDACachingAllocator::raw_alloc(n));|}",
        ),
    ],
)
def test_repaired(before, after):
    assert repaired(before) == (after, [])


def test_an_argument_check_is_replaced_only_on_request():
    before = '#include <a.h>|THArgCheck(ok, 2, "bad");'
    assert repaired(before) == (before, ["error removed-name"])
    after = outcome(lines(before), "a.cpp", unsafe=True, lint=True).data.decode()
    assert after == lines('#include <a.h>|#include <c10/util/Exception.h>|TORCH_CHECK(ok, "bad");')


def test_an_old_floor_gets_what_it_allows_and_is_told_the_rest(project):
    project.write({"requirements.txt": "torch>=1.4"})
    includes = "#include <ATen/ATen.h>\n#include <THC/THC.h>\n"
    project.write({"a.cu": includes + "void f() { AT_CHECK(THCCeilDiv(1, 2)); }"})
    result = project.run("cpp", ".")
    assert project.read("a.cu") == includes + "void f() { TORCH_CHECK(THCCeilDiv(1, 2)); }"
    assert (result.exit_code, " --target-torch 1.11" in result.stdout) == (1, True)
    assert project.run("cpp", ".", "--target-torch", "1.11").exit_code == 0
