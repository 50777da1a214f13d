"""The index's signatures and results, against real calls of the installed torch's operators."""

import ast
import json
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from migrate.core.version import TorchVersion
from migrate.releases import index
from migrate.releases.parameters import ParameterKind, ResultKind

pytestmark = [pytest.mark.torch, pytest.mark.xdist_group("real-calls")]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def release(torch):
    return TorchVersion.parse(torch.__version__.partition("+")[0])


@pytest.fixture(scope="module")
def calls(torch, tmp_path_factory):
    out = tmp_path_factory.mktemp("calls") / "calls.jsonl"
    subprocess.run([sys.executable, Path(__file__).parent / "observe_calls.py", out], check=True)
    return read_calls(out)


def read_calls(path):
    """Return the name, the sample, the number of arguments and the result of each good call."""
    calls = []
    for line in path.read_text().splitlines():
        name, results = json.loads(line)
        for sample, result in results.items():
            count = len(ast.parse(f"f({sample})", mode="eval").body.args)
            calls.append((name, sample, count, result))
    return calls


def overloads_taking(name, count, release):
    """Return the overloads that can be called with `count` positional arguments, and no others."""
    if index.binding(name, release) == "instance":
        count -= 1
    taking = []
    for overload in index.signatures(name, release):
        positional = [one for one in overload.parameters if one.has_position]
        has_star = any(one.kind is ParameterKind.VAR_POSITIONAL for one in overload.parameters)
        unfilled = [one for one in overload.parameters if one not in positional[:count]]
        is_too_many = count > len(positional) and not has_star and not overload.takes_loose_ints
        if not is_too_many and all(one.default or one.is_variadic for one in unfilled):
            taking.append(overload)
    return taking


def describes(result, seen):
    """Tell whether the index's `result` is true of what a real call gave."""
    if result.may_be_none and seen["type"] == "NoneType":
        return True
    is_of_tensors = seen["type"] == "sequence" and set(seen["items"]) <= {"Tensor", "NoneType"}
    match result.kind:
        case ResultKind.TUPLE:
            has_fields = not result.fields or list(result.fields) == seen["fields"]
            return is_of_tensors and len(seen["items"]) == result.length and has_fields
        case ResultKind.TENSORS:
            return is_of_tensors
        case ResultKind.OTHER:
            return seen["type"] != "Tensor"
    return seen["type"].lower() == result.kind


def unexplained_calls(calls, release):
    return [
        f"{name}({sample})"
        for name, sample, count, _ in calls
        if index.signatures(name, release) and not overloads_taking(name, count, release)
    ]


def wrong_results(calls, release):
    wrong = []
    for name, sample, count, seen in calls:
        results = [overload.result for overload in overloads_taking(name, count, release)]
        fits_none = results and all(result and not describes(result, seen) for result in results)
        common = index.returns(name, release)
        if fits_none or (common and not describes(common, seen)):
            wrong.append(f"{name}({sample})")
    return wrong


def test_each_real_call_fits_an_overload(calls, release):
    names = {name for name, *_ in calls}
    assert len(names) > 1000
    assert sum(bool(index.signatures(name, release)) for name in names) > 0.99 * len(names)
    assert unexplained_calls(calls, release) == []


def test_each_real_call_gives_what_the_index_says(calls, release):
    names = {name for name, *_ in calls}
    assert sum(bool(index.returns(name, release)) for name in names) > 0.85 * len(names)
    assert wrong_results(calls, release) == []


def test_an_old_release_would_fail(calls):
    assert len(unexplained_calls(calls, TorchVersion(1, 4))) > 10


def real_keyword_verdict(operator, arguments, keyword):
    """Tell whether a call is accepted when its last argument goes by `keyword`."""
    with warnings.catch_warnings(action="ignore"):
        try:
            operator(*arguments[:-1], **{keyword: arguments[-1]})
        except TypeError:
            return False
    return True


def test_keywords_are_not_shared_between_a_function_and_its_method(torch, calls, release):
    names = [name for name, sample, *_ in calls if sample == "m, m"]
    tried = 0
    for name in names:
        overloads = index.signatures(name, release)
        is_method = name.startswith("torch.Tensor.")
        position = 0 if is_method else 1
        if len(overloads) != 1 or len(overloads[0].parameters) <= position:
            continue
        parameter = overloads[0].parameters[position]
        if parameter.type != "Tensor":
            continue
        operator = eval(name, {"torch": torch})
        for keyword in (parameter.name, *parameter.aliases):
            assert real_keyword_verdict(operator, [torch.eye(2), torch.eye(2)], keyword), name
        if is_method and release in index.keyword(name, "out").absent:
            assert not real_keyword_verdict(operator, [torch.eye(2)] * 3, "out"), name
        tried += 1
    assert tried > 80
