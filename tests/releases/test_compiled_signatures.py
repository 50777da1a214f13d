"""How the builder reads the signatures of compiled functions."""

import json
import subprocess
import sys

import pytest

from migrate.releases.signature_text import format_signatures
from tools.add_release.calls.operators import parser_interface
from tools.add_release.calls.pybind11 import documented_interface
from tools.add_release.gather import IN_TORCH, build_spy

NUMPY = {"input": ["x"]}


@pytest.mark.parametrize(
    ("declarations", "overloads"),
    [
        (
            ["add(Scalar alpha, Tensor b)|deprecated", "add(Tensor b, *, Scalar alpha=1)"],
            "(b:Tensor; *; alpha:Scalar=1) | (alpha:Scalar; b:Tensor) deprecated",
        ),
        (["f()", "f(Tensor input, )|hidden"], "() | (input,x:Tensor)"),
        (
            ['f(SymIntArrayRef[2]? dims={0,1}, c10::string_view mode="L", int64_t r=at::Mean)'],
            "(dims:IntList[2]?=[0, 1]; mode:str='L'; r:int=...)",
        ),
        (
            ["f(Scalar? p=c10::nullopt, MemoryFormat m=contiguous_format, Layout l=torch.strided)"],
            "(p:Scalar?=None; m:MemoryFormat=torch.contiguous_format; l:Layout=torch.strided)",
        ),
    ],
)
def test_declarations(declarations, overloads):
    assert format_signatures(parser_interface([declarations], NUMPY).overloads) == overloads


def test_keywords_come_from_the_overloads():
    assert parser_interface([["f(Tensor input)", "f(int64_t n)"]], NUMPY).keywords == {
        "input",
        "x",
        "n",
    }


def test_without_exactly_one_parser_the_overloads_are_unknown():
    assert parser_interface([], NUMPY) == ((), {"**"})
    assert parser_interface([["new(Tensor a)"], ["new(Tensor b)"]], NUMPY) == ((), {"a", "b"})


def test_a_declaration_in_a_new_form_stops_the_builder():
    with pytest.raises(ValueError, match="cannot read 'unsigned int n'"):
        parser_interface([["f(unsigned int n)"]], NUMPY)


@pytest.mark.parametrize(
    ("doc", "overloads"),
    [
        ("f(a: Dict[str, int], b: int = 1) -> None\n\nText.", "(a; b=1)"),
        ("f(self: T, arg0: int, *, b: Op = <Op.SUM: 0>) -> T", "(self; arg0; /; *; b=...)"),
        ("f(a: int, /, *args, **kwargs) -> None", "(a; /; *args; **kwargs)"),
        (
            "f(*args, **kwargs)\nOverloaded function.\n\n1. f() -> int\n\n2. f(a: str='x') -> int",
            "() | (a='x')",
        ),
        ("f(input, dim) -> Tensor", ""),  # written by hand
        ("Does something.", ""),
    ],
)
def test_pybind11(doc, overloads):
    assert format_signatures(documented_interface("f", doc).overloads) == overloads


@pytest.mark.torch
def test_the_spy_tells_a_function_from_its_method(tmp_path):
    pytest.importorskip("torch")
    program = (
        "import json, os, torch, objects\n"
        "torch.max(torch.ones(1))\n"  # its parser is built before it is asked for
        "operators = torch.max, torch.Tensor.max, torch.dsmm, torch.mm\n"
        "print(json.dumps([objects.parsers_used_by(one) for one in operators]), flush=True)\n"
        "os._exit(0)"
    )
    environment = {"LD_PRELOAD": str(build_spy(tmp_path)), "PYTHONPATH": str(IN_TORCH)}
    output = subprocess.check_output([sys.executable, "-B", "-c", program], env=environment)
    [function], [method], alias, original = json.loads(output)
    assert method == ["max()", "max(Tensor other)", "max(int64_t dim, bool keepdim=False)"]
    assert len(function) == 3
    assert all(declaration.startswith("max(Tensor input") for declaration in function)
    assert alias == original != []
