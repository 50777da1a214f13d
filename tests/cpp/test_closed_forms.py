"""A fix is safe only in a form that is recognised whole. In each text, `|` is a line break."""

# ruff: noqa: E501  (one case to a line)

import pytest

from tests.cpp.test_evidence import ATEN, BLOB, CALL, verdicts

THC = "#include <THC/THC.h>"
ON = 'void f(at::Tensor a, at::Tensor b) { AT_DISPATCH_INDEX_TYPES(%s, "f", g); }'


def fixes(project, rule, text, **others):
    """The fix of each finding in a file that starts with ATen.h. `others` are headers."""
    files = {"a.cu": f"{ATEN}|{text}"} | {f"{name}.h": code for name, code in others.items()}
    return [verdict.split()[1] for verdict in verdicts(project, rule, files)]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("using T = at::Tensor;|void f(T x) { READ }", "safe"),
        (f"{BLOB}|void f(at::Tensor a) {{ auto x = at::relu(a).contiguous(); READ }}", "safe"),
        (f"{BLOB}|using T = at::Tensor;|void f(T x) {{ READ }}", "unsafe"),
        ("#include <ov.hpp>|using Tensor = at::Tensor;|void f(ov::Tensor x) { READ }", "unsafe"),
        ("#include <ov.hpp>|void g() { using namespace at; }|void f(Tensor x) { READ }", "unsafe"),
        ("namespace e { class Tensor {}; }|using Tensor = at::Tensor;|void f(e::Tensor x) { READ }", "unsafe"),
        ("#include <ov.hpp>|void f(at::Tensor a) { auto x = blob * a; READ }", "unsafe"),
        ("void f(at::Tensor a) { auto x = cache.get<Blob>(a); READ }", "unsafe"),
        ("void f(at::Tensor a) { auto x = (Blob*)&a; READ }", "unsafe"),
        ("void f() { auto x = torch::pickle_load(a); READ }", "unsafe"),
        (f"{BLOB}|namespace torch {{ using Tensor = Blob; }}|void f(torch::Tensor x) {{ READ }}", "unsafe"),
        ('#define C(p) TORCH_CHECK(p, #p " is null")|void f(at::Tensor x) { C(x.data<int>()); }', "safe"),
        ("#define CHECKPOINT(p) load(#p, p)|void f(at::Tensor x) { CHECKPOINT(x.data<int>()); }", "unsafe"),
        ("#define C(p) TORCH_CHECK(has(#p), 1)|void f(at::Tensor x) { C(x.data<int>()); }", "unsafe"),
        ("#define K(p) #p|#define L K|void f(at::Tensor x) { L(x.data<int>()); }", "unsafe"),
        ("void f(at::Tensor x) { g(C10_STRINGIZE(x.data<int>())); }", "unsafe"),
    ],
)  # fmt: skip
def test_a_tensor_is_in_plain_sight_or_has_no_rival(project, text, fix):
    text = text.replace("READ", "x.data<float>();")
    assert fixes(project, "deprecated-tensor-api", text) == [fix]


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("dispatch-on-type", ON % 'c ? m.at("w").type() : b.type()', ["unsafe"] * 2),
        ("dispatch-on-type", ON % "c ? (a.type()) : b.type()", ["unsafe"]),
        ("dispatch-on-type", "at::ScalarType scalar_type(const Old& t);|" + ON % "a.type()", ["unsafe"]),
        ("deprecated-tensor-api", "#include <ov.hpp>|using namespace at;|IntList a;", ["unsafe"]),
        ("deprecated-tensor-api", "void f(at::Tensor x) { try { x.type().is_cuda(); } catch (...) {} }", ["unsafe"]),
        ("removed-cpp-api", "using namespace torch;|struct linalg {};|auto a = linalg::norm(x);", []),
        ("removed-cpp-api", "void f(std::shared_ptr<Module> m) { *m = torch::jit::load(p); }", []),
        ("removed-cpp-api", "auto a = torch::linalg::pinv(args...);", ["None"]),
        ("removed-cpp-api", "#define BOTH x, 0.1|auto a = torch::linalg::pinv(BOTH);", ["None"]),
        ("removed-cpp-api", "auto r = torch::jit::RegisterOperators(all<A, B>());", ["unsafe"]),
        ("removed-name", "void f() { c ? g() : THCudaCheck(e); }", ["unsafe"]),
        ("removed-name", "#define C(e) THCudaCheck(e)|void f() { return C(e); }", ["unsafe"]),
        ("removed-name", "void f() { try { THCudaCheck(e); } catch (...) {} }", ["safe"]),
        ("removed-name", "void f() { try { THCudaCheck(e); } catch (std::runtime_error&) {} }", ["unsafe"]),
        ("removed-name", "int n = THCCeilDiv(a + (int)b, c);", ["unsafe"]),
        ("removed-name", "int round_up(int, int);|int n = THCCeilDiv(a, 2);", ["unsafe"]),
        ("removed-name", "void f() { cudaStream_t a = THCState_getCurrentStream(s); }", ["safe"]),
        ("removed-name", "void f() { k<<<1, 1, 0, THCState_getCurrentStream(s)>>>(); }", ["safe"]),
        ("removed-name", "void f() { auto a = THCState_getCurrentStream(s); }", ["unsafe"]),
        ("thc-state", "struct Launch { THCState* state; long threads; };", ["None"]),
        ("thc-state", "THCState* state = at::globalContext().lazyInitCUDA();", ["unsafe"]),
        ("removed-header", f"{THC}|void f(at::Tensor x) {{ THCudaCheck(cudaFree(0)); }}", ["safe"]),
        ("removed-header", f"{THC}|void f() {{ c10::cuda::device_count(); }}", ["unsafe"]),
        ("removed-header", f"{THC}|void f() {{ strtol(0, 0, 0); }}", ["unsafe"]),
        ("removed-header", f'{THC}|void f(int a) {{ THArgCheck(a, 1, "no"); }}', ["unsafe"]),
        ("removed-header", f"{THC}|struct Launch {{ THCState* state; }};", ["unsafe"]),
    ],
)  # fmt: skip
def test_a_repair_is_safe_only_in_its_listed_forms(project, rule, text, expected):
    assert fixes(project, rule, text) == expected


def test_a_later_header_may_rely_on_th(project):
    text = f'{THC}|#include "b.h"'
    assert fixes(project, "removed-header", text, b="void f(cublasHandle_t h);") == ["unsafe"]


def test_a_check_in_a_header_is_wrapped_for_an_includer(project):
    project.write({"c.h": f"{ATEN}\n#define C(x) AT_CHECK(x)\n"})
    project.write({"a.cpp": '#include "c.h"\nvoid f() { if (a) C(b); else g(); }\n'})
    assert project.run("repair", ".").exit_code == 0
    assert project.read("c.h").endswith("do { TORCH_CHECK(x); } while (false)\n")


@pytest.mark.parametrize(
    ("between", "fix"), [("", "warning safe"), ("#define TRACE", "note unsafe")]
)
def test_a_new_include_does_not_precede_an_includers_setting(project, between, fix):
    files = {
        "a.h": f"#include <c10/core/ScalarType.h>|#define F() {CALL}",
        "b.cpp": f'#include "a.h"|{between}|{ATEN}',
    }
    assert verdicts(project, "legacy-dispatch", files) == [fix]


def test_an_inline_source_is_not_read_apart_from_its_prelude(project):
    source = (
        "from torch.utils.cpp_extension import load_inline\n"
        'load_inline("a", ["struct Tensor;", "#include <ATen/ATen.h>\\nvoid f(Tensor x) { x.data<int>(); }"])\n'
    )
    project.write({"a.py": source})
    project.run("fix", ".")
    assert project.read("a.py") == source


@pytest.mark.parametrize(
    ("rule", "text", "fix"),
    [
        ("removed-name", "#define C_A(x) AT_CHECK(x)|#define R(k) C_##k(1)", "unsafe"),
        ("removed-name", "#define C_A(x) AT_CHECK(x)|#define R(k) D_##k(1)", "safe"),
        ("deprecated-tensor-api", "struct O { TORCH_ARG(D, type); };|template <class T> bool f(T o) { return o.type().is_cuda(); }", "unsafe"),
        ("deprecated-tensor-api", "void f(at::Tensor x) { as<Image<2>>(x).data<float>(); }", "unsafe"),
        ("deprecated-tensor-api", "void f(at::Tensor x) { View{}(x).data<float>(); }", "unsafe"),
        ("deprecated-tensor-api", "void f(at::Tensor x) { g((x).data<float>()); }", "safe"),
        ("deprecated-tensor-api", "using namespace at;|#define L(N) using N##List = V|IntList a;", "unsafe"),
        ("dispatch-on-type", "#define D(...) CPU(__VA_ARGS__); AT_DISPATCH_INDEX_TYPES(__VA_ARGS__)|void f(at::Tensor a) { D(a.type(), 1, g); }", "unsafe"),
        ("dispatch-on-type", "#define D(T) key(toString(T)); AT_DISPATCH_INDEX_TYPES(T, 1, g)|void f(at::Tensor a) { D(a.type()); }", "unsafe"),
        ("removed-cpp-api", "struct W { void f(); Module m; };|std::shared_ptr<Module> m;|void W::f() { m = torch::jit::load(p); }", "unsafe"),
        ("removed-cpp-api", "auto a = torch::linalg::pinv(r < c ? x : y, r > 9 ? 1e-4 : 1e-6);", "unsafe"),
        ("removed-name", "void f() { try { THCudaCheck(e); } catch (std::exception& e) {} }", "unsafe"),
        ("removed-header", f"{THC}|#if CUDART_VERSION > 1|#endif", "unsafe"),
        ("removed-header", f"{THC}|int a = at::numeric_limits<int>::max();", "unsafe"),
    ],
)  # fmt: skip
def test_what_is_not_seen_is_not_ruled_out(project, rule, text, fix):
    assert fixes(project, rule, text) == [fix]


@pytest.mark.parametrize(
    ("rule", "text", "other"),
    [
        ("removed-header", "#include <TH/TH.h>|void f() { TORCH_CHECK(1); }", ""),
        ("legacy-dispatch", f"#include <torch/headeronly/macros/Macros.h>|#define F() {CALL}", ""),
        ("removed-cuda-api", "void f() { cudaThreadSynchronize(); }", "int cudaThreadSynchronize() {}"),
        ("deprecated-tensor-api", f"{ATEN}|at::IntList a;", 'std::ifstream in; auto type = "at::IntList";'),
    ],
)  # fmt: skip
def test_the_rest_of_the_build_may_notice_a_fix(project, rule, text, other):
    (verdict,) = verdicts(project, rule, {"a.cu": text, "b.cpp": other})
    assert verdict.endswith(" unsafe")


def test_an_inline_source_that_a_function_gets_stays(project):
    source = (
        "from torch.utils.cpp_extension import load_inline\n"
        'SOURCE = "void f(at::Tensor x) { x.data<int>(); }"\n'
        'load_inline("a", SOURCE)\nload_inline("b", adapt(SOURCE))\n'
    )
    project.write({"a.py": source})
    project.run("fix", ".")
    assert project.read("a.py") == source


DATA = f"{ATEN}|void f(at::Tensor x) {{ x.data<float>(); }}"
BARE = f"{ATEN}|using namespace at;|IntList a;"
TH = "#include <TH/TH.h>"


@pytest.mark.parametrize(
    ("rule", "text", "others"),
    [
        ("deprecated-tensor-api", f'{ATEN}|#include "made.h"|bool f(P p) {{ return p.type().is_cuda(); }}', {}),
        ("deprecated-tensor-api", BARE, {"b.cpp": '#define ALL(_) _(Int) _(IntList)|#include "a.cpp"'}),
        ("deprecated-tensor-api", BARE, {"b.cpp": '#define kind(a) a,|enum { kind(IntList) };|#include "a.cpp"'}),
        ("deprecated-tensor-api", BARE, {"Makefile": "FLAGS = -include pch.h"}),
        ("deprecated-tensor-api", DATA, {"compile_flags.txt": "-include|slim.h"}),
        ("deprecated-tensor-api", DATA, {"flags.rsp": "-Ddata_ptr=p"}),
        ("deprecated-tensor-api", DATA, {"a.sh": "sed 's/data<float>/data_ptr<double>/' $1"}),
        ("deprecated-tensor-api", DATA, {"a.sh": "sed 's/data_ptr<float>/p/' *.cpp"}),
        ("deprecated-tensor-api", DATA, {"build.rs": 'text.replace("data<float>", "p");'}),
        ("deprecated-tensor-api", f"{ATEN}|#define T c10::IntList", {"b.cpp": '#include "a.cpp"|#define U T|auto s = C10_STRINGIZE(U);'}),
        ("deprecated-tensor-api", f"{ATEN}|#define N(c) throw Unmet(#c)|void f(at::Tensor x) {{ N(x.data<int>()); }}", {}),
        ("deprecated-tensor-api", f"{ATEN}|#define view(a) V a = v|void f(at::Tensor x) {{ {{ view(x); x.data<int>(); }} }}", {}),
        ("dispatch-on-type", f"{ATEN}|auto scalar_type(const Old& t);|{ON % 'a.type()'}", {}),
        ("legacy-dispatch", f"{ATEN}|{CALL}", {"a.py": "H = '#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)'"}),
        ("removed-cpp-member", f"{ATEN}|auto a = torch::nn::ConvLSTMOptions(8).with_bias(false);", {}),
        ("removed-cuda-api", f"{ATEN}|void f() {{ cudaThreadSynchronize(); }}", {"b.cpp": 'auto p = dlsym(h, "cudaThreadSynchronize");'}),
        ("removed-header", f"{TH}|#define OF(f, a) f(a)|double g(double a) {{ return OF(abs, a); }}", {}),
        ("removed-header", f"{TH}|double g(double delta_t) {{ return delta_t * UNKNOWN; }}", {}),
        ("removed-header", f'#include "b.h"|{TH}|float a = TINY;', {"b.h": "#define TINY FLT_EPSILON"}),
    ],
)  # fmt: skip
def test_all_that_the_compiler_gets_counts(project, rule, text, others):
    found = verdicts(project, rule, {"a.cpp": text} | others)
    assert {verdict.split()[1] for verdict in found} == {"unsafe"}


@pytest.mark.parametrize("line", ["-include $(DEPS)", "FLAGS = -include cstdint", "# -include a.h"])
def test_not_each_include_option_forces_a_header_in(project, line):
    files = {"a.cpp": DATA, "Makefile": line}
    assert verdicts(project, "deprecated-tensor-api", files) == ["warning safe"]


def test_a_comment_hides_no_else(project):
    text = "#define C(a) AT_CHECK(a);\nvoid f() { if (a) C(a) // why\n else C(b) }\n"
    project.write({"a.cpp": f"{ATEN}\n{text}"})
    project.run("repair", ".")
    assert "#define C(a) TORCH_CHECK(a);" not in project.read("a.cpp")


def test_an_inline_source_in_a_dict_that_is_edited_stays(project):
    source = (
        "from torch.utils.cpp_extension import load_inline\n"
        'BUILD = {"name": "a", "cpp_sources": "void f(at::Tensor x) { x.data<int>(); }"}\n'
        "adapt(BUILD)\nload_inline(**BUILD)\n"
    )
    project.write({"a.py": source})
    project.run("fix", ".")
    assert project.read("a.py") == source


@pytest.mark.parametrize(
    ("owner", "fix"), [("Buffer", "warning safe"), ("at::TensorBase", "note unsafe")]
)
def test_only_a_tensors_own_method_is_linked_in_its_place(project, owner, fix):
    files = {"a.cpp": DATA, "b.cpp": f"char* {owner}::data_ptr() const {{ return 0; }}"}
    assert verdicts(project, "deprecated-tensor-api", files) == [fix]
