"""The case labels that dispatches really have, from libclang's parser.

This module runs as a child process, because that parser can crash: JSON in, JSON out.
"""

import ctypes
import json
import sys
from collections.abc import Iterator
from typing import Any

from clang import cindex

_FILE_NAME = "probe.cpp"


def labels_by_function(source: str, flags: list[str]) -> dict[str, list[str]]:
    """Return, for each function that `source` defines, the dtypes of its case labels in order.

    A function that does not compile has its first error in their place.
    """
    unit = cindex.Index.create().parse(_FILE_NAME, flags, [(_FILE_NAME, source)])
    errors = []
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= diagnostic.Fatal:
            raise SystemExit(f"libclang: {diagnostic.spelling}")
        if diagnostic.severity >= diagnostic.Error:
            errors.append(diagnostic)

    labels = {}
    for function in unit.cursor.get_children():
        if str(function.location.file) != _FILE_NAME:  # it is from a header
            continue
        lines = range(function.extent.start.line, function.extent.end.line + 1)
        if own_errors := [error for error in errors if error.location.line in lines]:
            labels[function.spelling] = [own_errors[0].spelling]
        else:
            labels[function.spelling] = [_label_of(case) for case in _cases_in(function)]
    return labels


def _cases_in(cursor: Any) -> Iterator[Any]:
    """Yield the case statements at or below a node, in the order of the text."""
    # Compare the numbers, since the bindings raise on kinds that are newer than they are.
    if cursor._kind_id == cindex.CursorKind.CASE_STMT.value:
        yield cursor
    for child in cursor.get_children():
        yield from _cases_in(child)


def _label_of(case: Any) -> str:
    """Return the name of the enum's constant that a case statement is for, such as `Half`."""
    label = next(case.get_children())
    enum = label.type.get_canonical().get_declaration()
    names_by_value: dict[int, str] = {}
    for constant in enum.get_children():
        name = constant.spelling
        if name and name[0].isupper():  # the enum has other children too
            names_by_value[constant.enum_value] = name
    return names_by_value[_evaluate(label)]


def _evaluate(expression: Any) -> int:
    """Return the value of a constant expression, with functions that the bindings do not wrap."""
    library = cindex.conf.lib
    library.clang_Cursor_Evaluate.argtypes = [cindex.Cursor]
    library.clang_Cursor_Evaluate.restype = ctypes.c_void_p
    result = ctypes.c_void_p(library.clang_Cursor_Evaluate(expression))
    value = int(library.clang_EvalResult_getAsInt(result))
    library.clang_EvalResult_dispose(result)
    return value


if __name__ == "__main__":
    json.dump(labels_by_function(**json.load(sys.stdin)), sys.stdout)
