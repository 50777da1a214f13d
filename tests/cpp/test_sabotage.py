"""Each C++ rule that has a fix is handed wrong edits, and the engine must refuse them."""

from dataclasses import replace
from pathlib import Path

import pytest

from migrate.core.catalogue import rules
from migrate.core.edit import Edit
from migrate.core.errors import SelfCheckError
from migrate.engine.languages import logic_of
from migrate.project.context import Addition
from tests.support import outcome

# A port to the stable ABI is not one file's fix; tests/stable sabotages that.
FIXING = [
    rule.name
    for rule in rules().values()
    if rule.language == "cpp" and rule.has_fix and not rule.ports_extensions
]
ATEN, V2 = "#include <ATen/ATen.h>\n", "#include <ATen/Dispatch_v2.h>\n"


def call(arguments, head="AT_DISPATCH_V2(t"):
    return f'{V2}{head}, "f", {arguments});\n'


# For each rule: a source, and changes to its right result that a faulty fix might make.
SABOTAGE = {
    "legacy-dispatch": (
        f'{ATEN}AT_DISPATCH_ALL_TYPES_AND2(kHalf, kBool, t, "f", [&] {{ g(); }});\n',
        [
            (" kHalf,", ""),
            ("kHalf, kBool", "kBool, kHalf"),
            ("AT_ALL_TYPES", "AT_FLOATING_TYPES"),
            ("AT_WRAP", ""),
            (V2, ""),
            ("Dispatch_v2", "Dispatch"),
        ],
    ),
    "header-only-dispatch": (
        call("AT_WRAP([&] { g<a, b>(); }), AT_EXPAND(AT_ALL_TYPES), kHalf"),
        [
            ("Half", "Bool"),
            ("AT_ALL_TYPES", "AT_FLOATING_TYPES"),
            ("([&]", "AT_WRAP([&]"),
            ("([&] { g<a, b>(); })", "[&] { g<a, b>(); }"),
            ("#include <torch/headeronly/util/Exception.h>\n", ""),
        ],
    ),
    "missing-dtype": (
        f'{ATEN}AT_DISPATCH_ALL_TYPES_AND(kHalf, t, "f", [&] {{ g<a, b>(); }});\n'
        'AT_DISPATCH_FLOATING_TYPES_AND(kBFloat16, t, "has", g);\n',
        [
            ("kBFloat16)", "kBool)"),
            ("kBFloat16)", "kBFloat16, kBFloat16)"),
            (" kHalf,", ""),
            ("AT_WRAP([&] { g<a, b>(); })", "[&] { g<a, b>(); }"),
            ("_AND(kBFloat16,", "_AND2(kBFloat16, kBFloat16,"),
        ],
    ),
    "dispatch-argument-order": (
        call("AT_WRAP(g), kFloat", "AT_DISPATCH_V2(kHalf, t"),
        [(", kHalf", ""), ("kFloat, ", ""), ('t, "f"', '"f", t')],
    ),
    "dispatch-bare-group": (
        call("AT_WRAP(g), AT_ALL_TYPES"),
        [("ALL", "FLOATING"), ("AT_EXPAND", "EXPAND"), ("TYPES)", "TYPES")],
    ),
    "dispatch-duplicate-dtype": (
        call("AT_WRAP(g), AT_EXPAND(AT_ALL_TYPES), kLong, kHalf"),
        [(", kHalf", ""), ("AT_EXPAND(AT_ALL_TYPES)", "kLong"), (V2, "")],
    ),
    "dispatch-header-only-comma": (
        call("AT_WRAP([&] { g<a, b>(); }), kHalf", "THO_DISPATCH_V2(t"),
        [("}), kHalf", "}, kHalf)"), ("a, b", "a")],
    ),
    "dispatch-missing-include": (
        call("AT_WRAP(g), kHalf").replace(V2, ATEN),
        [("Dispatch_v2", "Dispatch"), (ATEN, ""), (V2, f"#ifdef A\n{V2}#endif\n")],
    ),
    "dispatch-missing-wrap": (
        call("[&] { g<a, b>(); }, kFloat, kHalf"),
        [("}), kFloat", "}, kFloat)"), ("AT_WRAP", "AT_EXPAND")],
    ),
    "dispatch-needless-expand": (
        call("AT_WRAP(g), AT_EXPAND(kHalf, kBool)"),
        [(", kBool", ""), ("kBool)", "kBool))")],
    ),
    "dispatch-trailing-comma": (
        call("AT_WRAP(g), kFloat, kHalf,"),
        [(", kHalf", ""), ("kFloat,", "kFloat")],
    ),
    "dispatch-unknown-group": (
        call("AT_WRAP(g), AT_EXPAND(AT_REDUCED_FLOATING_TYPES)"),
        [(", at::kBFloat16", ""), ("kBFloat16", "kFloat")],
    ),
    "dispatch-on-type": (
        f'{ATEN}void f(at::Tensor x) {{ AT_DISPATCH_ALL_TYPES(x.type(), "f", g); h(x.type()); }}\n',
        [
            ("scalar_type", "dtype"),
            (".scalar_type()", ""),
            ("scalar_type", "scalarType"),
            ("h(x.type", "h(x.scalar_type"),
        ],
    ),
    "deprecated-tensor-api": (
        f"{ATEN}void f(at::Tensor x, at::IntList n) {{\n"
        "  g(x.type().is_cuda(), x.data<int>(), at::ones(n, x.type()));\n}\n",
        [
            ("options", "scalar_type"),
            (".options()", ""),
            ("is_cuda()", "is_cuda"),
            ("x.is_cuda", "x.options().is_cuda"),
            ("data_ptr", "options"),
            ("IntArrayRef", "data"),
        ],
    ),
    "removed-name": (
        f'{ATEN}void f() {{ THArgCheck(ok, 2, "bad"); THCudaFree(state, p); AT_WARN(a); }}\n'
        "void g() { AT_INDEX_ERROR(a); CHECK_LT(a, b); }\n",
        [
            ("false, ", ""),
            ("CHECK_LT", "CHECK_LE"),
            ("TORCH_WARN", "TORCH_CHECK"),
            ("raw_delete", "raw_alloc"),
            ("(p)", "(state)"),
            ("(p)", "(state, p)"),
            ("(ok, ", "(2, "),
            ("#include <c10/util/Exception.h>\n", ""),
            ("CUDACachingAllocator.h", "CUDAStream.h"),
            (ATEN, ""),
        ],
    ),
    "removed-header": (
        "#include <THC/THC.h>\n#include <THC/THCAtomics.cuh>\n#include <c10d/Store.hpp>\n"
        "cublasHandle_t handle;\n",
        [
            ("Store.hpp", "Work.hpp"),
            ("#include <cublas_v2.h>\n", ""),
            ("cublas_v2", "cusparse"),
            ("cublas_v2", "cublas"),
            ("#include <THC/THCAtomics.cuh>\n", ""),
            ("cublasHandle_t handle;", ""),
        ],
    ),
    "removed-macro": (
        f'{ATEN}switch (t) {{ AT_PRIVATE_CASE_TYPE("f", at::kFloat, float, g) }}\n',
        [("= float", "= double"), ("g()", "g"), ("return ", ""), ("kFloat", "kHalf")],
    ),
    "removed-cpp-api": (
        f"{ATEN}auto text = c10::guts::to_string(1);\nauto y = torch::linalg::pinv(x);\n"
        "auto z = torch::jit::load(path)->forward(y);\n",
        [
            ("std::", "c10::"),
            ("to_string", "to_wstring"),
            ("(1)", "(2)"),
            (", 1e-15", ""),
            ("make_shared", "make_unique"),
            ("(path))", "(path)"),
        ],
    ),
    "removed-cpp-member": (
        f"{ATEN}auto options = torch::nn::LSTMOptions(1, 2).layers(3).with_bias(false);\n",
        [("num_layers", "hidden_size"), ("bias(false)", "bias(true)"), (".bias(false)", "")],
    ),
    "removed-cuda-api": (
        "void f() { cudaThreadSynchronize(); }\n",
        [("Synchronize", "Reset"), ("cudaDeviceSynchronize();", "")],
    ),
    "thc-state": (
        "extern THCState* unused;\nint count;\nextern THCState* used;\n"
        "void f() { THCState* s = at::globalContext().lazyInitCUDA(); g(used); }\n",
        [
            ("int count;\n", ""),
            ("extern THCState* used;\n", ""),
            ("at::globalContext().lazyInitCUDA(); ", ""),
            ("int count", "extern int count"),
        ],
    ),
}


def test_no_rule_is_forgotten():
    assert sorted(SABOTAGE) == sorted(FIXING)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [(name, *change) for name, (_, changes) in SABOTAGE.items() for change in changes],
)
def test_a_wrong_fix_is_refused(monkeypatch, name, right, wrong):
    source, logic = SABOTAGE[name][0].encode(), logic_of(rules()[name])
    options = {"name": "a.cpp", "select": [name], "unsafe": True}
    if rules()[name].adds_dtype:
        options["addition"] = Addition("BFloat16", ((Path("a.cpp"), 0),), source)
    result = outcome(source, **options).data
    assert result != source
    assert right.encode() in result
    find = logic.find

    def rewrite_as(text):
        """Have the rule's first fix write all of `text`."""

        def sabotaged(unit):
            for finding in find(unit) if unit.text == source else ():
                if finding.fix:
                    edit = Edit.smallest(0, source, text)
                    return [replace(finding, fix=replace(finding.fix, edits=(edit,)))]
            return []

        monkeypatch.setattr(logic, "find", sabotaged)
        return outcome(source, **options).data

    assert rewrite_as(result) == result
    with pytest.raises(SelfCheckError, match="would change what the code means"):
        rewrite_as(result.replace(right.encode(), wrong.encode()))
