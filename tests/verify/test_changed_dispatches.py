"""`--verify` for the rewrites that are meant to change a dispatch."""

from pathlib import Path

import pytest

from migrate.core.errors import MigrateError
from migrate.project.context import Addition
from migrate.verify.proofs.dispatch_proof import prove_dispatches
from migrate.verify.proofs.preprocessor import Preprocessor
from migrate.verify.toolchain.torch_install import TorchInstall
from tests.support import CASES, case_index, outcome

pytestmark = pytest.mark.torch

PATH = Path("a.cpp")
SOURCE = b"""#include <ATen/Dispatch.h>
#define W(T, F) AT_DISPATCH_SWITCH(T, "w", AT_DISPATCH_CASE(at::kFloat, F))
void f() {
  AT_DISPATCH_ALL_TYPES_AND2(kHalf, torch::kBool, t, "outer", [&] {
    AT_DISPATCH_V2(u, "inner", AT_WRAP([&] { g<a, b>(); }), ScalarType::Float);
  });
}
"""
CONVERTED = [name for name, case in case_index("legacy-dispatch").items() if case["rewrite"]]


@pytest.fixture(scope="module")
def preprocessor(torch_include):
    return Preprocessor(TorchInstall("2.16.0", torch_include))


def widened(source):
    addition = Addition("BFloat16", ((PATH, 0),), source)
    return outcome(source, PATH.name, select=["missing-dtype"], addition=addition).data


def header_only(source, name=PATH.name):
    return outcome(source, name, unsafe=True, select=["header-only-dispatch"]).data


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (b"ScalarType::BFloat16", b"ScalarType::Half", "not the old ones plus"),
        (b"ScalarType::BFloat16", b"kBFloat16, ScalarType::BFloat16", "not the old ones plus"),
        (b"ScalarType::BFloat16", b"kInt, ScalarType::BFloat16", "the original expands to"),
        (b"kBFloat16, F", b"kBFloat16, G", "the body of the others"),
        (b"kHalf, ", b"", "the original expands to"),
        (b"#include <ATen/Dispatch_v2.h>\n", b"", "not included in time"),
    ],
)
def test_an_added_dtype(preprocessor, right, wrong, cause):
    after = widened(SOURCE)
    assert prove_dispatches(preprocessor, PATH, SOURCE, after, "BFloat16").proved == 3
    with pytest.raises(MigrateError, match=cause):
        prove_dispatches(preprocessor, PATH, SOURCE, after.replace(right, wrong), "BFloat16")


def test_cases_that_are_out_of_sight_are_not_proved(preprocessor):
    before = b"AT_DISPATCH_V2(t, n, AT_WRAP(g), AT_EXPAND(OUR_TYPES));"
    after = before.replace(b"S))", b"S), at::kHalf)")
    with pytest.raises(MigrateError, match="without the project's headers"):
        prove_dispatches(preprocessor, PATH, before, after, "Half")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (b"ScalarType::Bool", b"ScalarType::BFloat16", "the original expands to"),
        (b"([&] { g", b"AT_WRAP([&] { g", "does not preprocess|the original expands to"),
        (b"#include <torch/headeronly/util/Exception.h>\n", b"", "Exception.h is not included"),
    ],
)
def test_the_header_only_form(preprocessor, right, wrong, cause):
    after = header_only(SOURCE)
    assert prove_dispatches(preprocessor, PATH, SOURCE, after).proved == 2
    with pytest.raises(MigrateError, match=cause):
        prove_dispatches(preprocessor, PATH, SOURCE, after.replace(right, wrong))


@pytest.mark.parametrize("name", CONVERTED)
def test_every_shape_of_call_has_both_proofs(preprocessor, name):
    before = (CASES / "legacy-dispatch" / "before" / name).read_bytes()
    assert any(prove_dispatches(preprocessor, PATH, before, header_only(before, name)))
    after = widened(before)
    assert any(prove_dispatches(preprocessor, PATH, before, after, "BFloat16")) == (after != before)
