"""A fix is safe only if the source shows what it assumes. In each text, `|` is a line break."""

# ruff: noqa: E501  (one case to a line)

import random

import pytest

from tests.support import lines

ATEN = "#include <ATen/ATen.h>"
NAME = "AT_DISPATCH_FLOATING_TYPES_AND_HALF"
CALL = f'{NAME}(t, "f", g);'
ON = 'AT_DISPATCH_INDEX_TYPES(%s.type(), "f", g);'
V2 = '#include <ATen/Dispatch_v2.h>|%s|AT_DISPATCH_V2(t, "f", %s);'


def verdicts(project, rule, files):
    """The level and the fix of each finding of `rule`."""
    project.write({name: lines(text) for name, text in files.items()})
    report = project.report("check", "--select", rule)
    assert report["errors"] == []
    assert project.report("cpp", ".", "--check", "--unsafe-fixes")["errors"] == []
    return [f"{found['level']} {found['fix']}" for found in report["findings"]]


@pytest.mark.parametrize(
    ("before", "parameters", "body", "receiver"),
    [
        ("using T = torch::Tensor;", "const T& x", "", "x"),
        ("typedef at::Tensor T;", "std::vector<std::vector<T>> x", "", "x[0][1]"),
        ("using namespace at;|using namespace mine;", "Tensor x", "", "x"),
        ("", "std::optional<at::Tensor> x", "", "x.value()"),
        ("", "std::optional<at::Tensor> x", "", "(*x)"),
        ("", "at::Tensor a", "auto x = 2 * a.abs();", "x"),
        ("", "at::Tensor a", "auto x = std::get<1>(a.sort(0));", "x"),
        ("", "at::Tensor a", "auto x = at::matmul(a, a);", "x"),
        ("", "at::TensorList xs", "for (const auto& x : xs)", "x"),
        ("", "Context* ctx", "auto saved = ctx->get_saved_variables();", "saved[0]"),
        ("struct Layer { at::Tensor weight; };", "Layer layer", "", "layer.weight"),
        ("at::Tensor load(int n);", "", "auto x = load(1);", "x"),
        ("", "", "|#ifdef A|at::Tensor x = a();|#else|at::Tensor x = b();|#endif|", "x"),
    ],
)
def test_a_tensor_is_shown(project, before, parameters, body, receiver):
    text = f"{ATEN}|{before}|void f({parameters}) {{ {body} {ON % receiver} }}"
    assert verdicts(project, "dispatch-on-type", {"a.cpp": text}) == ["error safe"]


@pytest.mark.parametrize(
    ("before", "parameters", "body", "receiver"),
    [
        ("template <class Source>", "Source x", "", "x"),
        ("using namespace at;|template <class Tensor>", "Tensor x", "", "x"),
        ("using namespace ov;", "Tensor x", "", "x"),
        ("#include <runtime.hpp>", "Tensor x", "", "x"),
        ("using ov::Tensor;|namespace at {}", "Tensor x", "", "x"),
        ("", "at::Tensor a", "auto x = a.item();", "x"),
        ("", "at::Tensor a", "auto x = convert<Column>(a);", "x"),
        ("", "at::Tensor x", "{ auto [x, y] = pair();", "x"),
        ("struct A { at::Tensor w; };|struct B { Column w; };", "B b", "", "b.w"),
        ("struct A { at::Tensor w; };", "Outside b", "", "b.w"),
        ("", "", "|#ifdef A|Column x = a();|#else|at::Tensor x = b();|#endif|", "x"),
    ],
)
def test_an_unknown_receiver_is_no_error(project, before, parameters, body, receiver):
    end = "}" * (1 + body.count("{"))
    text = f"{ATEN}|{before}|void f({parameters}) {{ {body} {ON % receiver} {end}"
    assert verdicts(project, "dispatch-on-type", {"a.cpp": text}) == ["note unsafe"]


@pytest.mark.parametrize(
    ("rule", "files", "expected"),
    [
        ("dispatch-on-type", {"a.cpp": f"void f(at::Scalar x) {{ {ON % 'x'} }}"}, []),
        (
            "dispatch-on-type",
            {"a.cpp": f"#define F(x) {ON % 'x'}|void f(at::Tensor a, Column b) {{ F(a) F(b) }}"},
            ["note unsafe"],
        ),
        (
            "dispatch-on-type",
            {
                "a.h": "struct Net { void run(); torch::Tensor bias; };",
                "a.cpp": f'#include "a.h"|void Net::run() {{ {ON % "bias"} }}',
            },
            ["error safe"],
        ),
        # The names that a fix writes.
        ("legacy-dispatch", {"a.cpp": f"{ATEN}|#define kHalf 0.5|{CALL}"}, ["note None"]),
        ("legacy-dispatch", {"a.cpp": f"{ATEN}|#define F(kHalf) {CALL}"}, ["note None"]),
        (
            "deprecated-tensor-api",
            {"a.cpp": "#define data_ptr p|void f(at::Tensor x) { x.data<int>(); }"},
            ["note unsafe"],
        ),
        ("removed-name", {"a.cpp": "#define TORCH_CHECK(...)|AT_CHECK(a);"}, ["error unsafe"]),
        (
            "removed-name",
            {"a.cpp": "#ifndef TORCH_CHECK|#define TORCH_CHECK AT_CHECK|#endif|AT_CHECK(a);"},
            ["error safe"],
        ),
        (
            "dispatch-bare-group",
            {"a.cpp": V2 % ("#define AT_EXPAND(x)", "AT_WRAP(g), AT_ALL_TYPES")},
            ["note unsafe"],
        ),
        # Whose name it is.
        ("removed-name", {"a.cpp": f"{ATEN}|#define F(x) AT_CHECK##x(1); MY_##AT_WARN(2)"}, []),
        ("removed-name", {"a.cpp": f"{ATEN}|#define F(AT_CHECK) AT_CHECK(1)"}, []),
        ("removed-name", {"a.cpp": f"{ATEN}|JOIN(AT_CHECK, _EQ)(a, b);"}, ["error unsafe"]),
        ("removed-name", {"a.cpp": "#include <autotest.h>|AT_CHECK(a);"}, ["note unsafe"]),
        ("th-function", {"a.cpp": f"{ATEN}|template <class THTensor> int f(THTensor t);"}, []),
        ("th-function", {"a.cpp": f"{ATEN}|int f(int THInf) {{ return THInf; }}"}, []),
        # What the files around a header do.
        (
            "removed-name",
            {"a.inl": "AT_CHECK(a);", "b.cpp": '#define AT_CHECK(x)|#include "a.inl"'},
            ["note unsafe"],
        ),
        (
            "legacy-dispatch",
            {
                "a.h": CALL,
                "shim.h": "#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)",
                "all.h": '#include "a.h"',
                "b.cpp": '#include "shim.h"|#include "all.h"',
            },
            ["note None"],
        ),
        (
            "removed-name",
            {"a.h": "AT_CHECK(a);", "b.cpp": '#ifndef TORCH_CHECK|#include "a.h"|#endif'},
            [],
        ),
        # Whether the compiler finds the header that a fix includes.
        ("legacy-dispatch", {"a.h": f"#pragma once|#define F {CALL}"}, ["note unsafe"]),
        ("legacy-dispatch", {"a.h": f"{ATEN}|#define F {CALL}"}, ["warning safe"]),
        (
            "legacy-dispatch",
            {"a.h": f'#include "b.h"|#define F {CALL}', "b.h": f"#pragma once|{ATEN}"},
            ["warning safe"],
        ),
        (
            "legacy-dispatch",
            {"a.h": f'#include "b.h"|#define F {CALL}', "b.h": f"#ifdef TORCH|{ATEN}|#endif"},
            ["note unsafe"],
        ),
        (
            "legacy-dispatch",
            {"a.cpp": f'#include "b.h"|void f() {{|#ifdef TORCH|{CALL}|#endif|}}'},
            ["note unsafe"],
        ),
        (
            "removed-name",
            {"a.cpp": f"{ATEN}|void f() {{|#ifdef WITH_CUDA|THCudaCheck(e);|#endif|}}"},
            ["error unsafe"],
        ),
        ("removed-name", {"a.inl": "int n = THCCeilDiv(a, b);"}, ["error unsafe"]),
        # What a build or a caller may supply.
        (
            "dispatch-duplicate-dtype",
            {"a.cpp": V2 % ("#ifndef G|#define G kHalf|#endif", "AT_WRAP(g), G, kHalf")},
            ["note unsafe"],
        ),
        (
            "dispatch-missing-wrap",
            {"a.cpp": '#define F(...) AT_DISPATCH_V2(t, "f", __VA_ARGS__, kHalf)'},
            ["note unsafe"],
        ),
    ],
)
def test_what_a_fix_assumes(project, rule, files, expected):
    assert verdicts(project, rule, files) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"a.cu": "#include <THC/THC.h>|#define F(name) THCuda##name"},
        {"a.cu": '#include <THC/THC.h>|#include "b.h"', "b.h": "#define F THCudaCheck"},
        {"a.cu": "#define S use(state)|extern THCState* state;|void f() { S; }"},
    ],
)
def test_what_an_old_torch_may_still_need_stays_for_an_old_floor(project, files):
    project.write({name: lines(text) for name, text in files.items()})
    project.run("cpp", "a.cu", "--target-torch", "1.4")
    assert project.read("a.cu") == lines(files["a.cu"])


def test_a_result_rests_on_the_files_that_include_it(project):
    project.write({"a.h": lines(f"{ATEN}|{CALL}")})
    assert project.report("cpp", "a.h", "--check")["findings"][0]["fix"] == "safe"
    project.write({"b.cpp": lines('#define AT_WRAP(x)|#include "a.h"')})
    assert project.report("cpp", "a.h", "--check")["findings"][0]["fix"] is None


BLOB = "struct Blob { template <class T> T* data(); };"


@pytest.mark.parametrize(
    "inner",
    [
        "auto g = [x = blob] { READ };",
        "auto g = [&, &x = blob]() { READ };",
        "auto g = [x{blob}] { READ };",
        "try {} catch (Blob& x) { READ }",
        "FOR_EACH(x, blobs) { READ }",
        "BOOST_FOREACH(Blob x, blobs) { READ }",
        "|#define EACH(a) for (auto& a : blobs)|EACH(x) READ",
        "|#define FIRST auto x = blobs[0];|#define OUTER FIRST|{ OUTER READ }",
        "auto y = (Blob) x; y.data<float>();",
        "auto y = c ? blob : x; y.data<float>();",
    ],
)
def test_a_name_that_may_be_declared_anew_is_no_sure_tensor(project, inner):
    body = inner.replace("READ", "x.data<float>();")
    text = f"{ATEN}|{BLOB}|void f(at::Tensor x) {{ {body} }}"
    assert "warning safe" not in verdicts(project, "deprecated-tensor-api", {"a.cpp": text})


@pytest.mark.parametrize(
    "before",
    [
        "auto g = [x = blob] {};",
        "auto y = a * x; g(&x, x); TORCH_CHECK(x.dim(), x); if (a > x) x = y;",
        "|#define CHECK_IT(t) TORCH_CHECK(t.is_cuda(), #t); g(t)|CHECK_IT(x);",
        "void g(Blob x);",
    ],
)
def test_a_plain_read_leaves_a_tensor_sure(project, before):
    text = f"{ATEN}|{BLOB}|void f(at::Tensor x) {{ {before} x.data<float>(); }}"
    assert verdicts(project, "deprecated-tensor-api", {"a.cpp": text}) == ["warning safe"]


@pytest.mark.parametrize(
    ("files", "safety"),
    [
        ({"README.md": NAME, "build.log": NAME, "out.txt": NAME}, "safe"),
        ({"a.py": f'"""{NAME}"""|# {NAME}', "a.sh": f"# {NAME}|true  # {NAME}"}, "safe"),
        ({"a.py": f'source = "void f() {{ {NAME}(t, n, g); }}"'}, "safe"),
        ({"a.sh": f"sed -i s/{NAME}/AT_DISPATCH_V2/ $1"}, "safe"),
        ({"a.py": "ALL = 'AT_DISPATCH_INDEX_TYPES'"}, "safe"),
        ({"b.cpp": f"#define {NAME}(...)", "Makefile": "all: b.cpp"}, "safe"),
        ({"other.patch": f"--- a/b.cpp|+++ b/b.cpp| {NAME}"}, "safe"),
        ({"a.py": f"text.replace('{NAME}', wider)"}, "unsafe"),
        ({"a.py": r"re.sub(r'\bAT_DISPATCH_\w+', wider, text)"}, "unsafe"),
        ({"tools/widen": "#!/bin/sh|sed -i s/FLOATING_TYPES/ALL_TYPES/ $1"}, "unsafe"),
        ({"Makefile": f"CXXFLAGS += -D{NAME}=MINE"}, "unsafe"),
        ({"CMakeLists.txt": "target_compile_definitions(a PRIVATE kHalf=0.5)"}, "unsafe"),
        ({"setup.py": "Extension(define_macros=[('AT_WRAP', '')])"}, "unsafe"),
        ({"map.json": f'{{"{NAME}": "X"}}', "a.py": "load('map.json')"}, "unsafe"),
        ({"half.patch": "--- a/a.cpp|+++ b/a.cpp| int n;"}, "unsafe"),
        ({"in.h": "#define AT_EXPAND", "pch.h": '#include "in.h"', "a.sh": "c++ /FIpch.h"}, "unsafe"),
    ],
)  # fmt: skip
def test_each_mention_in_the_project_must_be_harmless(project, files, safety):
    project.write(
        {name: lines(text) for name, text in {"a.cpp": f"{ATEN}|{CALL}", **files}.items()}
    )
    assert [found["fix"] for found in project.report("check", "a.cpp")["findings"]] == [safety]


def test_a_baseline_or_a_report_is_no_mention(project):
    project.write({"a.cpp": lines(f"{ATEN}|{CALL}"), "ci.sh": "upload found.json"})
    project.run("check", "--report", "json=found.json")
    assert project.report("check")["findings"][0]["fix"] == "safe"


@pytest.mark.parametrize(
    ("includer", "safety"),
    [
        ("INCLUDE", "safe"),
        ("namespace n { int a[] = {1}; }|INCLUDE", "safe"),
        ('#ifdef __cplusplus|extern "C" {|#endif|#ifdef __cplusplus|}|#endif|INCLUDE', "safe"),
        ("#if A|void f() {|#else|void g() {|#endif|}|INCLUDE", "safe"),
        ("{% if a %}|int a;|{% endif %}|INCLUDE", "safe"),
        ("Entry table[] = {|INCLUDE|};", "unsafe"),
        ("auto f =|INCLUDE|;", "unsafe"),
        ("namespace n { void f() {|#if A|}|#else|}|#endif|INCLUDE|}", "unsafe"),
        ("#define OPEN namespace n {|OPEN|int a;|INCLUDE", "unsafe"),
        ("PYBIND11_NAMESPACE_BEGIN(n)|INCLUDE", "unsafe"),
        ('#include "open.h"|INCLUDE', "unsafe"),
        ('struct A {|#include "middle.h"|};', "unsafe"),
        ("% if a:|int a;|INCLUDE|% endif", "unsafe"),
    ],
)
def test_a_new_include_must_be_at_file_scope_in_each_includer(project, includer, safety):
    files = {
        "a.inc": f"{ATEN}|{CALL}",
        "open.h": "namespace n {",
        "middle.h": '#include "a.inc"',
        "b.cpp": includer.replace("INCLUDE", '#include "a.inc"'),
    }
    (verdict,) = verdicts(project, "legacy-dispatch", files)
    assert verdict.split()[1] == safety


def test_a_check_that_starts_to_throw_is_unsafe(project):
    source = f"{ATEN}|void f() {{ CHECK_EQ(a, b); DCHECK_EQ(a, b); }}"
    assert verdicts(project, "removed-name", {"a.cpp": source}) == [
        "error unsafe",
        "error safe",  # it still aborts
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("namespace x { namespace torch { CALL } }", ["error None"]),
        ("namespace x::torch {}|namespace x::y { CALL CALL }", ["error None"]),
        ("namespace x { CALL namespace torch {} }", []),
        ("namespace x::torch {}|namespace y { CALL }", []),
        ("namespace torch { namespace x { CALL } }", []),
        ("namespace x { namespace torch = ::torch; CALL }", []),
    ],
)
def test_an_inner_torch_namespace_stops_a_dispatch(project, text, expected):
    files = {"a.cpp": f"{ATEN}|{text.replace('CALL', CALL)}"}
    assert verdicts(project, "dispatch-hidden-namespace", files) == expected


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        ("legacy-dispatch", f"namespace x {{ namespace at {{}} {CALL} }}", ["note unsafe"]),
        ("legacy-dispatch", f"#define AT_FLOAT8_TYPES kHalf|{CALL}", ["note unsafe"]),
        ("legacy-dispatch", f"{CALL}|#ifdef AT_WRAP|int a;|#endif", ["note unsafe"]),
        ("removed-cpp-api", "namespace x::std { c10::variant<int> v; }", ["error unsafe"]),
        ("deprecated-tensor-api", "using namespace at;|struct IntArrayRef {};|IntList a;", ["note unsafe"]),
        ("deprecated-tensor-api", "namespace x { namespace at {} at::IntList a; }", []),
        ("deprecated-tensor-api", "void f(at::Tensor a) { at::full({}, a.type() == a.type()); }", []),
        ("deprecated-tensor-api", "void f(at::Tensor a) { at::ones(1, a[0].type()); }", ["note unsafe"]),
        ("dispatch-on-type", f"void f(at::Tensor a) {{ {ON.replace('g)', 'g(the_type))') % 'a'} }}", ["error unsafe"]),
        ("dispatch-duplicate-dtype", V2 % ("template <auto kHalf> void f() {", "g, at::kHalf, kHalf") + "}", []),
    ],
)  # fmt: skip
def test_a_name_must_be_torchs_at_its_place(project, rule, text, expected):
    assert verdicts(project, rule, {"a.cpp": f"{ATEN}|{text}"}) == expected


def test_damaged_projects_give_no_internal_error(project):
    """Namespaces, scopes, file scope and scripts are each read from text that may be anything."""
    chance = random.Random(0)
    pieces = [
        *"{}()[],;=&<>?:",
        *("::", "namespace", "using", "torch", "at", "x", "auto", "catch", "struct"),
        *("|#if A|", "|#else|", "|#endif|", "|#define M(x) ", "M(x)", "{% if a %}", "{% endif %}"),
        *(CALL, "x.data<int>()", "at::ones(1, x.type())", "c10::IntList", "at::Tensor x"),
        *("torch::jit::load(p)", "torch::linalg::pinv(x)", ".with_bias(1)", '|#include "b.inc"|'),
        *("|#include <TH.h>|", "abs(x)", "'", '"', "sed s/", ".replace(", "a.cpp"),
    ]
    for number in range(150):
        texts = [" ".join(chance.choices(pieces, k=chance.randint(1, 25))) for _ in range(3)]
        names = ("a.cpp", "b.inc", chance.choice(["c.py", "c.sh", "c.ipynb"]))
        project.write({f"{number}/.git/HEAD": ""})
        for name, text in zip(names, texts, strict=True):
            project.write({f"{number}/{name}": lines(f"{ATEN}|{text}")})
        report = project.report("cpp", f"{number}/a.cpp", f"{number}/b.inc", "--unsafe-fixes")
        assert report["errors"] == [], texts
