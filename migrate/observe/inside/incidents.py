"""Describing an incident, which is an error or a warning: where it arose, and with which objects.

Its place is the innermost frame of the user's side, which is any code but that of Python itself,
torch and pytest. That may be the project's, or another package's.
"""

from __future__ import annotations

import ast
import linecache
import os
import re
import sys
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from . import kinds, places
from .messages import without_values

HELD_WARNING = "_migrate_incident"  # the attribute of a captured warning that has its description

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
# typing_extensions wraps each function that torch has marked as deprecated.
_NOT_THE_USERS = (
    "torch", "functorch", "typing_extensions", "pytest", "_pytest", "pluggy", __package__
)  # fmt: skip
# When an instruction raises one of these, the text is made of names from the code.
_WORDED_BY_PYTHON = (AttributeError, ImportError, NameError, TypeError, ZeroDivisionError)
_ABOUT_TORCH = re.compile(
    r"\btorch\b|[Tt]ensors?\b|[Dd]imension\b|DataLoaderIter|Triggered internally"
)
_OF_A_TENSOR = re.compile(r"\btype '?Tensor\b")  # as in json's "Object of type Tensor is not ..."
_RELAYED = re.compile(r"Traceback \(most recent call last\):\n(?:[ \t].*\n)*(?:[\w.]+: )?")
# An error of a TorchScript program starts with that program's traceback.
_OF_A_PROGRAM = re.compile(r"(?s)^The following operation failed in the TorchScript.*\n[\w.]+: ")
_NO_MATCH = ("Regex pattern ", "Pattern ")  # what pytest's `raises(match=)` says
_OTHER_WORDING = "the error that the test expects has another text"
_COUNTED = re.compile(r"(?:\blen\(|\bassert not )(\w+)")  # as in `assert len(caught) == 1`
_MOST_CALLERS = 40
_MOST_CHAINED = 20


class Stop(NamedTuple):
    """A frame, and where it was when the incident passed through it."""

    frame: FrameType
    offset: int
    line: int

    @property
    def module(self) -> str:
        return str(self.frame.f_globals.get("__name__"))

    @property
    def path(self) -> str:
        path = self.frame.f_code.co_filename
        if not os.path.isabs(path) and not path.startswith("<"):
            return os.path.join(_FIRST_FOLDER, path)
        return path

    @property
    def is_in_torch(self) -> bool:
        return self.module.partition(".")[0] == "torch"

    @property
    def is_the_users(self) -> bool:
        if self.module.partition(".")[0] in _NOT_THE_USERS or self.path.startswith("<"):
            return False
        if self.module.startswith("numpy.testing"):  # the test that calls it says more
            return False
        return not self.path.startswith(_STANDARD_LIBRARY) or "-packages" in self.path


_FIRST_FOLDER = os.path.abspath(os.curdir)  # the program may move to another


class _Link(NamedTuple):
    """One exception of a chain, with the fields of its record."""

    error: Exception
    incident: dict[str, Any]


def describe_error(error: BaseException) -> list[dict[str, Any]]:
    """Describe torch's errors in a chain of exceptions. Without one, describe its first cause."""
    links = _described_links(error)
    if not links:
        if isinstance(error, SyntaxError):  # in the main script, so without a frame
            return [_describe_syntax_error(error)]
        if type(error).__name__ == "Failed":
            return _describe_verdict(error)
        return []

    of_torch = [link.incident for link in links if link.incident["is_of_torch"]]
    if not of_torch:
        return _describe_first_cause(links) + _counted_warnings(error)

    outermost = links[0]
    if outermost.error is error and _is_about_wording(error):
        # The test expects torch's error, so no fix is to prevent it.
        outermost.incident.update(is_of_torch=True, message=_OTHER_WORDING, is_reworded=True)
        return [outermost.incident]
    return of_torch


def _described_links(error: BaseException) -> list[_Link]:
    """Describe each exception of a chain that came to the user's side, the outermost first."""
    links = []
    for chained in _chain(error):
        if not isinstance(chained, Exception):  # such as KeyboardInterrupt
            continue
        incident = _describe(chained, _stops_of_error(chained))
        if incident is not None:
            links.append(_Link(chained, incident))
    return links


def _describe_verdict(error: BaseException) -> list[dict[str, Any]]:
    """Describe what `pytest.fail` or an unmet `pytest.raises` raises, as a failed assertion."""
    incident = _describe(error, _stops_of_error(error))
    if incident is None:
        return []
    incident.update(kind="AssertionError", message="", is_of_torch=False)
    return [incident]


def _counted_warnings(error: BaseException) -> list[dict[str, Any]]:
    """Describe torch's warnings among the captured ones that a failed assertion has counted."""
    users = [stop for stop in _stops_of_error(error) if stop.is_the_users and stop.line]
    if not isinstance(error, AssertionError) or not users:
        return []
    place = users[0]
    incidents = []
    for name in _COUNTED.findall(linecache.getline(place.path, place.line)):
        captured: Any = place.frame.f_locals.get(name)
        if type(captured).__module__ == "_pytest.recwarn":
            captured = captured.list
        if type(captured) is not list:
            continue
        for message in captured:
            if type(message) is warnings.WarningMessage and hasattr(message, HELD_WARNING):
                incidents.append(getattr(message, HELD_WARNING))
    return incidents


def _describe_first_cause(links: list[_Link]) -> list[dict[str, Any]]:
    """Describe the first link that was not raised `from` another. A circle has none."""
    for link in links:
        is_raised_from_another = any(link.error.__cause__ is other.error for other in links)
        if not is_raised_from_another:
            return [link.incident]
    return []


def describe_warning(warning: Warning, caller: FrameType) -> dict[str, Any] | None:
    """Describe a warning that the frame `caller` is issuing. None if it is not torch's."""
    stops = []
    frame: FrameType | None = caller
    while frame is not None:
        stops.append(Stop(frame, frame.f_lasti, frame.f_lineno))
        frame = frame.f_back
    incident = _describe(warning, stops)
    if incident is None or not incident["is_of_torch"]:
        return None
    return incident


def _is_about_wording(error: BaseException) -> bool:
    """Tell whether a test got the error that it expects, but with another text."""
    return isinstance(error, AssertionError) and str(error).startswith(_NO_MATCH)


def _chain(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, those that led to it, and the members of a group."""
    pending = [error]
    for _ in range(_MOST_CHAINED):  # a chain can be a circle
        if not pending:
            return
        link = pending.pop()
        yield link
        earlier = link.__cause__ or link.__context__
        if earlier is not None:
            pending.append(earlier)
        if type(link).__name__.endswith("ExceptionGroup"):
            pending.extend(link.exceptions)  # type: ignore[attr-defined]


def _stops_of_error(error: BaseException) -> list[Stop]:
    """Return the frames that an exception has passed through, the innermost first."""
    stops = []
    step = error.__traceback__
    while step is not None:
        stops.append(Stop(step.tb_frame, step.tb_lasti, step.tb_lineno))
        step = step.tb_next
    return stops[::-1]


def _describe(incident: BaseException, stops: list[Stop]) -> dict[str, Any] | None:
    """Return the fields of an incident's record, or None if it never came to the user's side."""
    users = [stop for stop in stops if stop.is_the_users and stop.line]
    if not users:
        return None
    place = users[0]
    inner_stops = stops[: stops.index(place)]
    node = None
    if os.path.isfile(place.path):
        node = places.node_at(place.path, place.frame.f_code, place.offset, place.line)
    values = _values_within(node, place.frame)
    values.update(_receiver_of(node, incident, inner_stops))

    text = _OF_A_PROGRAM.sub("In TorchScript: ", str(incident))
    pieces = _RELAYED.split(text)  # torch puts a worker's whole traceback in a message
    opname = places.instruction_at(place.frame.f_code, place.offset).opname
    is_raised_by_user = "RAISE" in opname or _is_a_call_of_warn(node)
    is_of_torch = not is_raised_by_user and _is_of_torch(incident, text, inner_stops, node, values)
    is_worded_by_python = isinstance(incident, _WORDED_BY_PYTHON) and not is_raised_by_user
    return {
        "kind": type(incident).__name__,
        "message": without_values(pieces[-1]) if is_of_torch or is_worded_by_python else "",
        "is_of_torch": is_of_torch,
        "is_warning": isinstance(incident, Warning),
        "is_relayed": len(pieces) > 1,
        "path": place.path,
        "line": place.line,
        "node": None if node is None else places.address_of(node),
        "types": [[places.address_of(part), _type_of(value)] for part, value in values.items()],
        "callers": [[stop.path, stop.line] for stop in users[1:_MOST_CALLERS]],
    }


def _describe_syntax_error(error: SyntaxError) -> dict[str, Any]:
    return {
        "kind": type(error).__name__,
        "message": "",
        "is_of_torch": False,
        "is_warning": False,
        "is_relayed": False,
        "path": os.path.join(_FIRST_FOLDER, error.filename or ""),
        "line": error.lineno or 1,
        "node": None,
        "types": [],
        "callers": [],
    }


def _values_within(node: ast.AST | None, frame: FrameType) -> dict[ast.AST, Any]:
    """Return the values that the frame still has for the parts of an expression."""
    if not isinstance(node, (ast.expr, ast.AugAssign)):
        return {}
    values = {}
    for part in ast.walk(node):
        if part is node or isinstance(part, ast.Constant):
            continue
        value = kinds.value_of(part, frame)
        if value is not kinds.MISSING:
            values[part] = value
    return values


def _receiver_of(
    node: ast.AST | None, incident: BaseException, inner_stops: list[Stop]
) -> dict[ast.AST, Any]:
    """Return the value of the `f(x)` of `f(x).method()`, if the error or the method has kept it."""
    if isinstance(node, ast.Attribute) and isinstance(incident, AttributeError):
        if getattr(incident, "name", None) == node.attr:  # Python 3.10 has added it, and `obj`
            return {node.value: incident.obj}
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and inner_stops:
        method = inner_stops[-1].frame
        if method.f_code.co_name == node.func.attr and "self" in method.f_locals:
            return {node.func.value: method.f_locals["self"]}
    return {}


def _type_of(value: Any) -> dict[str, Any]:
    return kinds.as_json(kinds.kind_of(value))


def _is_a_call_of_warn(node: ast.AST | None) -> bool:
    if not isinstance(node, ast.Call):
        return False
    callee = node.func
    if isinstance(callee, ast.Attribute):
        return callee.attr == "warn"
    return isinstance(callee, ast.Name) and callee.id == "warn"


def _is_of_torch(
    incident: BaseException,
    text: str,
    inner_stops: list[Stop],
    node: ast.AST | None,
    values: dict[ast.AST, Any],
) -> bool:
    """Tell whether an incident comes from torch, or concerns one of its objects."""
    if isinstance(incident, OSError):  # such as a checkpoint that is not there
        return False
    if any(stop.module.startswith("torch.testing") for stop in inner_stops):  # a test's verdict
        is_the_old_check = any(
            stop.frame.f_code.co_name == "assert_allclose" for stop in inner_stops
        )
        return is_the_old_check and "'shape' do not match" in text  # it once broadcast
    if inner_stops and not inner_stops[0].module.startswith(("importlib", "_frozen")):
        return any(stop.is_in_torch for stop in inner_stops) or bool(_OF_A_TENSOR.search(text))
    if _ABOUT_TORCH.search(text) or _indexes_a_tensors_array(node):
        return True
    if isinstance(incident, (RuntimeError, UserWarning)) and "torch" in sys.modules:
        return not isinstance(incident, RecursionError)  # little else in C gives these
    subject = _subject_of(node)
    return any(kinds.is_of_torch(values[part]) for part in subject if part in values)


def _subject_of(node: ast.AST | None) -> list[ast.AST]:
    """Return the parts that an operation acts on: an owner, a callee or the operands."""
    if isinstance(node, ast.Call):
        return list(ast.walk(node.func))
    if isinstance(node, (ast.Attribute, ast.Subscript)):
        return [node.value]
    if node is None:
        return []
    return list(ast.iter_child_nodes(node))


def _indexes_a_tensors_array(node: ast.AST | None) -> bool:
    """Tell whether `node` is like `loss.numpy()[0]`."""
    if not isinstance(node, ast.Subscript) or not isinstance(node.value, ast.Call):
        return False
    return isinstance(node.value.func, ast.Attribute) and node.value.func.attr == "numpy"
