"""The case labels that dispatches really have, from libclang's parser.

This module runs as a child process, because that parser can crash: JSON in, JSON out.
"""

import ctypes
import json
import sys
from typing import Any

from clang import cindex


def labels_by_function(source: str, flags: list[str]) -> dict[str, list[str]]:
    """For each function that `source` defines, the dtypes of its case labels, in order."""
    unit = cindex.Index.create().parse("probe.cpp", flags, [("probe.cpp", source)])
    own = [child for child in unit.cursor.get_children() if str(child.location.file) == "probe.cpp"]
    errors = [
        diagnostic for diagnostic in unit.diagnostics if diagnostic.severity >= diagnostic.Error
    ]
    if fatal := [diagnostic for diagnostic in errors if diagnostic.severity >= diagnostic.Fatal]:
        raise SystemExit(f"libclang: {fatal[0].spelling}")
    result = {}
    for function in own:
        lines = range(function.extent.start.line, function.extent.end.line + 1)
        problems = [
            diagnostic.spelling for diagnostic in errors if diagnostic.location.line in lines
        ]
        result[function.spelling] = problems[:1] or _labels(function)
    return result


def _labels(function: Any) -> list[str]:
    labels = []
    for cursor in _walk(function):
        if _kind(cursor) == cindex.CursorKind.CASE_STMT.value:
            label = next(cursor.get_children())
            constants = label.type.get_canonical().get_declaration().get_children()
            names = {
                constant.enum_value: constant.spelling
                for constant in constants
                if constant.spelling[:1].isupper()
            }
            labels.append(names[_evaluate(label)])
    return labels


def _walk(cursor: Any) -> Any:
    yield cursor
    for child in cursor.get_children():
        yield from _walk(child)


def _kind(cursor: Any) -> int:
    """The number, since the bindings raise on kinds that are newer than they are."""
    return int(cursor._kind_id)


def _evaluate(cursor: Any) -> int:
    library = cindex.conf.lib
    library.clang_Cursor_Evaluate.argtypes = [cindex.Cursor]
    library.clang_Cursor_Evaluate.restype = ctypes.c_void_p
    result = ctypes.c_void_p(library.clang_Cursor_Evaluate(cursor))
    value = int(library.clang_EvalResult_getAsInt(result))
    library.clang_EvalResult_dispose(result)
    return value


if __name__ == "__main__":
    json.dump(labels_by_function(**json.load(sys.stdin)), sys.stdout)
