"""Includes and macros that some torch release lacks. In each text, `|` is a line break."""

from pathlib import Path

import pytest

from migrate.core.version import TorchVersion
from migrate.cpp.model.unit import CppUnit
from migrate.cpp.model.uses import all_uses
from migrate.project.context import Context
from migrate.releases.sets import EVERY, NEWEST
from tests.support import lines

ATEN = "#include <ATen/ATen.h>"
GONE = "#include <torch/linalg.h>"  # in 2.6
NEW = "#include <c10/core/CachingDeviceAllocator.h>"  # since 2.5
LAUNCH = "C10_CUDA_KERNEL_LAUNCH_CHECK();"  # since 1.8


def found(project, files, *options):
    files = {"a.cpp": files} if isinstance(files, str) else files
    project.write({name: lines(text) for name, text in files.items()})
    return [
        f"{one['level']} {one['rule']}" for one in project.report("check", *options)["findings"]
    ]


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        (GONE, [], ["error removed-header"]),
        (GONE, ["--newest-torch", "2.4"], []),
        (f"#if __has_include(<torch/linalg.h>)|{GONE}|#endif", [], []),
        (f"#if TORCH_VERSION_MAJOR < 2|{GONE}|#endif", [], []),
        (f"#ifdef USE_LINALG|{GONE}|#endif", [], ["error removed-header"]),
        (f"#if MY_TORCH_VERSION < 206|{GONE}|#endif", [], ["note removed-header"]),
        ({"a.cpp": GONE, "compat/torch/linalg.h": ""}, [], []),
        ("#include <torch/never_shipped.h>|#include <ATen/native/npu/Ops.h>", [], []),
        (NEW, [], []),
        (NEW, ["--target-torch", "2.4"], ["warning too-new-header"]),
        (NEW, ["--torch", "2.4"], ["error too-new-header"]),
        (NEW, ["--target-torch", "2.16"], []),
        (f"{ATEN}|C10_NORETURN void f();", [], ["error removed-macro"]),
        (f"{ATEN}|#ifdef C10_NORETURN|C10_NORETURN|#endif", [], []),
        (f"{ATEN}|#ifndef C10_NORETURN|#define C10_NORETURN|#endif|C10_NORETURN void f();", [], []),
        (f"{ATEN}|#ifndef C10_ANDROID|C10_NORETURN void f();|#endif", [], ["error removed-macro"]),
        (f"{ATEN}|#define STOP C10_NORETURN", [], ["note removed-macro"]),
        (f"{ATEN}|#define STOP C10_NORETURN|STOP void f();", [], ["error removed-macro"]),
        (
            "#include <caffe/common.hpp>|void f() { CAFFE_NOT_IMPLEMENTED; }",
            [],
            ["note removed-macro"],
        ),
        (f"{ATEN}|AT_CHECK(a);", [], ["error removed-name"]),
        (f"{ATEN}|int a = TORCH_FROM_THE_BUILD;", [], []),
        (f"{ATEN}|{LAUNCH}|{LAUNCH}", ["--target-torch", "1.7"], ["warning too-new-macro"]),
        (f"{NEW}|{LAUNCH}", ["--target-torch", "1.7"], ["warning too-new-header"]),
        (f"{ATEN}|{LAUNCH}", ["--torch", "1.7"], ["error too-new-macro"]),
    ],
)
def test_level(project, files, options, expected):
    assert found(project, files, *options) == expected


def test_uses_gives_what_limits_the_range():
    text = f"{ATEN}|{GONE}|#if TORCH_VERSION_MAJOR > 1|AT_CHECK(a); AT_ASSERT(b);|#endif"
    unit = CppUnit(lines(text).encode(), Context(Path("a.cpp")))
    header, macro = all_uses(unit)
    assert (header.name, unit.text[slice(*header.span)]) == ("torch/linalg.h", GONE.encode())
    assert (NEWEST in header.lacking, header.reach.certain) == (True, EVERY)
    assert (macro.name, min(macro.lacking)) == ("AT_CHECK", TorchVersion(1, 5))
    assert min(macro.reach.possible) == TorchVersion(2, 0)
