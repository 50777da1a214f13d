"""Every recipe that runs on the CPU, compiled and run before and after the port.

One library has a case for each row of the table, and those of cases/stable/idioms.h.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from migrate.cli import main
from migrate.core.version import TorchVersion
from migrate.cpp.stable.reading import parts
from migrate.cpp.stable.reading.recipes import PLACEHOLDER
from migrate.releases.stable import encode_target
from migrate.releases.tables import table
from migrate.verify.proofs.stable_proof import unstable_symbols
from tests.support import CASES

pytestmark = pytest.mark.torch

SAMPLES = {
    "tensor": "a",
    "variable": "a",
    "tensor2": "b",
    "tensors": "{a, b}",
    "size": "{3, 3}",
    "size2": "{3, 1}",
    "sizes": "a.sizes()",
    "n": "0",
    "n2": "1",
    "n3": "2",
    "any": "1",
    "rest": "1",
    "literal": "2.5",
    "T": "<float>",
    "dtype": "at::kDouble",
    "device": "a.device()",
    "options": "a.options().dtype(at::kDouble)",
    "format": "at::MemoryFormat::Contiguous",
    "layout": "at::kStrided",
}
# Where the samples do not fit a recipe, or its result cannot be compared as it is.
OWN_CASES = {
    "at::from_blob($n, $size)": "at::from_blob(b.data_ptr(), {3, 3}).clone()",
    "at::from_blob($n, $size, $options)": "at::from_blob(b.data_ptr(), {9}, at::kInt).clone()",
    "at::from_blob($n, $size, $size2, $options)": (
        "at::from_blob(b.data_ptr(), {2, 2}, {1, 3}, b.options()).clone()"
    ),
    "$tensor.view($size)": "b.view({-1})",
    "$tensor.permute($size)": "a.permute({1, 0})",
    "$tensor.index_select($n, $tensor2)": "a.index_select(1, b.argmax(0))",
    "$tensor.cuda()": None,
    "at::CUDA($dtype)": None,
    "at::checkAllSameType($any, $any2)": None,  # idioms.h has these two
    "at::checkAllSameGPU($any, $any2)": None,
    "at::nn::functional::pad($tensor, at::nn::functional::PadFuncOptions($size))": (
        "torch::nn::functional::pad(a, torch::nn::functional::PadFuncOptions({0, 2}))"
    ),
    "$tensor.data_ptr()": "*static_cast<float*>(a.data_ptr())",
    "$tensor.const_data_ptr()": "*static_cast<const float*>(a.const_data_ptr())",
    "$tensor.mutable_data_ptr()": "*static_cast<float*>(a.mutable_data_ptr())",
    "$tensor.get_device()": "int(a.get_device())",
    "$device.index()": "int(a.device().index())",
    "$sizes.equals($any)": "a.sizes().equals(b.strides())",
    "$options.device($rest)": 'a.options().device("cpu")',
    "at::nullopt": "c10::optional<int>(at::nullopt).has_value()",
    "at::parallel_for": "[&] { int n = 0; at::parallel_for(0, 5, 9, [&](int64_t, int64_t e) { n = e; }); return n; }()",  # noqa: E501
    "at::irange": "*at::irange(2, 5).begin()",
    "at::convert": "c10::convert<int>(2.5f)",
    "at::bit_cast": "c10::bit_cast<int>(2.5f)",
    "at::ceil_div": "at::ceil_div(7, 2)",
    "at::maybe_wrap_dim($n, $n2)": "at::maybe_wrap_dim(-1, a.dim())",
    "at::infer_size($size, $size2)": "at::infer_size({3, 1}, {2, 1, 4}).at(2)",
    "at::infer_size_symint($size, $size2)": "at::infer_size_symint(a.sym_sizes(), {3, 1})[1]",
    "$sizes.vec()": "a.sizes().vec()[1]",
    "at::device_of($tensors)": "*at::device_of(a.unbind())",
    "at::device_of($any)": "*at::device_of(a)",
    "at::make_optional($tensor)": "c10::make_optional(a)->numel()",
    "at::typeMetaToScalarType($dtype)": "c10::typeMetaToScalarType(a.dtype())",
    "$dtype.toScalarType()": "a.dtype().toScalarType()",
    "$tensor.dtype()": "a.dtype() == at::kFloat",
    "$tensor.layout()": "a.layout() == at::kStrided",
    "at::kStrided": None,  # the case above has it
    "$tensor.sym_sizes()": "a.sym_sizes()[0]",
    "$tensor.new_empty_symint($size)": "a.new_empty_symint(b.sym_sizes())",
    "$tensor.new_empty_symint($size, $options)": "a.new_empty_symint(b.sym_sizes(), at::kInt)",
    "at::kHIP": "at::kHIP == a.device().type()",
}
OPERATOR_SAMPLES = {
    "self": "a",
    "dim0": "0",
    "dim1": "1",
    "source": "b",
    "length": "2",
    "start": "1",
    "end": "3",
    "k": "2",
    "n": "3",
    "chunks": "2",
    "high": "9",
    "stride": "{1, 3}",
    "dims": "{1, 0}",
    "index": "std::get<1>(b.sort(1))",
    "mask": "b.tril().to(at::kBool)",
    "condition": "b.tril().to(at::kBool)",
    "out": "c",
    "storage_offset": "0",
}
OWN_OPERATOR_ARGUMENTS = {
    "movedim": {"source": "0"},
    "index_select": {"index": "b.argmax(0)"},
    "index_copy_": {"index": "std::get<1>(b[0].sort())"},
    "sum": {"dim": "{1}"},
    "mean": {"dim": "0"},
    "bmm": {"self": "a.unsqueeze(0)", "mat2": "b.unsqueeze(0)"},
    "bmm_out": {"self": "a.unsqueeze(0)", "mat2": "b.unsqueeze(0)", "out": "batch"},
}
IDIOMS = re.findall(r"^Tensors (\w+)\(", (CASES / "stable" / "idioms.h").read_text(), re.MULTILINE)
MUST_FAIL = {"failed_check", "wrong_rank", "wrong_dtype", "too_long_for_32_bits"}
MUST_FAIL |= {"other_types", "not_on_a_gpu"}
LIBRARY = """\
#include <ATen/ATen.h>
#include <ATen/AccumulateType.h>
#include <ATen/Dispatch.h>
#include <ATen/ExpandUtils.h>
#include <ATen/Parallel.h>
#include <ATen/ceil_div.h>
#include <torch/library.h>
#include <torch/nn/functional/padding.h>

#include "idioms.h"

auto result(std::vector<at::Tensor> tensors, std::string text = "") {
  return std::make_tuple(tensors, text);
}

std::tuple<std::vector<at::Tensor>, std::string> run(
    std::string name, at::Tensor a, const at::Tensor& b, at::Tensor& c) {
  at::Tensor batch = c.unsqueeze(0);
%s
  AT_ERROR("no such case");
}

TORCH_LIBRARY(recipes, m) {
  m.def("run(str name, Tensor(a!) a, Tensor b, Tensor(c!) c) -> (Tensor[], str)");
  m.impl("run", at::kCPU, TORCH_FN(run));
}
"""
SETUP = """\
from torch.utils.cpp_extension import CppExtension
CppExtension("recipes", ["recipes.cpp"])
"""
RUN = """\
import json, sys, torch

def describe(tensor, with_values):
    values = tensor.detach().double().flatten().tolist() if with_values else None
    exact = tensor.flatten().tolist() if with_values and tensor.dtype == torch.long else None
    return [str(tensor.dtype), tensor.shape, tensor.stride(), repr(values), exact]

torch.ops.load_library(sys.argv[1])
results = {}
for name in json.load(sys.stdin):
    torch.manual_seed(0)
    a, b, c = torch.rand(3, 3).t(), torch.rand(3, 3), torch.zeros(3, 3)
    try:
        tensors, text = torch.ops.recipes.run(name, a, b, c)
    except RuntimeError as error:
        results[name] = "fails"
        continue
    aliases = [torch._C._is_alias_of(one, a) for one in tensors]
    outputs = [describe(one, "empty" not in name) for one in tensors]
    results[name] = [outputs, text, aliases, [describe(one, True) for one in (a, b, c)]]
print(json.dumps(results))
"""


def statement(kind, expression):
    """Returns an expression's value from `run`, as tensors or as text."""
    if kind == "two_tensors":
        return f"{{ auto [x, y] = {expression}; return result({{x, y}}); }}"
    forms = {
        "tensor": f"result({{{expression}}})",
        "tensors": f"result({expression})",
        "options": f"result({{at::ones({{2}}, {expression})}})",
    }
    text = f"result({{}}, c10::str({expression}))"
    return f"return {forms.get(kind, text)};"


def recipe_cases(target):
    cases = {}
    for kind, rows in table("stable")["gives"].items():
        for old, new in rows.items():
            is_cuda = "cuda::" in old or "stream" in old or "Atomic" in old
            expression = PLACEHOLDER.sub(lambda name: SAMPLES.get(name[1], ""), old)
            if ".item" in old:
                expression = expression.replace("a.", "a[1][2].", 1)
            elif "accessor" in old:
                expression = expression.replace("<float>()", "<float, 2>().stride(1)")
            elif "data" in old or "begin" in old:
                expression = f"*{expression}"
            elif "end()" in old:
                expression = f"*({expression} - 1)"
            expression = OWN_CASES.get(old, expression)
            if expression and not is_cuda and is_available(old, new, target):
                cases[old] = statement(kind, expression)
    return cases


def is_available(old, new, target):
    newer = {"layout()": (2, 11), "has_storage": (2, 14), "is_conj": (2, 16), "is_neg": (2, 16)}
    newer |= {"at::convert": (2, 15)}
    return all(target >= since for word, since in newer.items() if word in old)


def operator_cases():
    """Has each operator with its fewest arguments, and with all."""
    cases = {}
    for operator in parts.operators():
        samples = OPERATOR_SAMPLES | OWN_OPERATOR_ARGUMENTS.get(operator.name, {})
        arguments = []
        for parameter, placeholder in zip(operator.parameters, operator.placeholders, strict=True):
            usual = {"tensor": "b", "n": "1"}.get(placeholder) or SAMPLES[placeholder]
            arguments.append(samples.get(parameter.name, usual))
        result = "".join(result.type for result in operator.schema.results)
        kind = {"Tensor": "tensor", "Tensor[]": "tensors", "TensorTensor": "two_tensors"}.get(
            result
        )
        required = sum(parameter.default is None for parameter in operator.parameters)
        for count in {required, len(arguments)}:
            first, *rest = arguments[:count]
            is_method = first == "a" and not operator.name.endswith("_like")
            call = f"at::{operator.name}({', '.join([first, *rest])})"
            if is_method:
                call = f"a.{operator.name}({', '.join(rest)})"
            cases[call] = statement(kind, call)
    return cases


def all_cases(target):
    idioms = {name: statement("tensors", f"idioms::{name}(a, b)") for name in IDIOMS}
    return recipe_cases(target) | operator_cases() | idioms


def write_library(folder, cases):
    lines = [f"  if (name == {json.dumps(name)}) {code}" for name, code in cases.items()]
    (folder / "recipes.cpp").write_text(LIBRARY % "\n".join(lines))
    (folder / "setup.py").write_text(SETUP)
    shutil.copy(CASES / "stable" / "idioms.h", folder)


def build_and_run(folder, torch_include, cases, *flags):
    library = folder / "recipes.so"
    libraries = torch_include.parent / "lib"
    command = ["g++", "-std=c++20", "-w", "-shared", "-fPIC", *flags]
    command += [f"-I{torch_include}", f"-I{torch_include}/torch/csrc/api/include"]
    command += [folder / "recipes.cpp", "-o", library, f"-L{libraries}", "-ltorch_cpu", "-lc10"]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, "\n".join(re.findall(".*error.*", built.stderr)[:20])
    command = [sys.executable, "-c", RUN, library]
    ran = subprocess.run(command, input=json.dumps(list(cases)), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-3000:]
    return json.loads(ran.stdout)


@pytest.fixture(scope="module")
def on_aten(made_once, torch_include):
    def make(folder):
        cases = all_cases(TorchVersion(2, 16))
        write_library(folder, cases)
        results = build_and_run(folder, torch_include, cases)
        (folder / "results.json").write_text(json.dumps(results))

    return json.loads((made_once("stable-recipes", make) / "results.json").read_text())


def test_the_cases_run_on_aten(on_aten):
    assert {name for name, result in on_aten.items() if result == "fails"} == MUST_FAIL


@pytest.mark.parametrize("target", [TorchVersion(2, 10), TorchVersion(2, 16)], ids=str)
def test_each_recipe_gives_what_aten_gives(project, on_aten, torch_include, target):
    cases = all_cases(target)
    write_library(project.root, cases)
    ported = CliRunner().invoke(main, ["stable", "--target-torch", str(target), "--unsafe-fixes"])
    assert ported.exit_code == 0, ported.output

    flag = f"-DTORCH_TARGET_VERSION={encode_target(target)}"
    results = build_and_run(project.root, torch_include, cases, flag)
    assert {name: results[name] for name in cases if results[name] != on_aten[name]} == {}
    assert unstable_symbols([Path("recipes.so")], target) == []


def test_each_schema_is_torchs():
    import torch

    for operator in parts.operators():
        schema = operator.schema
        overload = getattr(getattr(torch.ops.aten, schema.name), schema.overload or "default")
        names = []
        for parameter in schema.parameters:
            is_options = parameter.type == parts.OPTIONS
            names += ["dtype", "layout", "device", "pin_memory"] if is_options else [parameter.name]
        assert names == [argument.name for argument in overload._schema.arguments]
