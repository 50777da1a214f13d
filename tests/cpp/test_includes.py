"""In each case, `+` marks the added lines and CALL stands for a dispatch."""

import pytest

from tests.support import assert_rewrites

OLD = 'void f() { AT_DISPATCH_ALL_TYPES(t, "f", g); }'
NEW = 'void f() { AT_DISPATCH_V2(t, "f", AT_WRAP(g), AT_EXPAND(AT_ALL_TYPES)); }'
V2 = "#include <ATen/Dispatch_v2.h>"

PLACES = {
    "beside the old": f"#include <ATen/Dispatch.h> // why|+{V2}|#include <ATen/ATen.h>|CALL|CALL",
    "in order": f"#include <ATen/ATen.h>|+{V2}|#include <ATen/ops/empty.h>|CALL",
    "before torch": f"// licence||+{V2}|#include <torch/extension.h>|CALL",
    "not between an include and its comment": f"int a;|// NOLINT|#include <torch/all.h>|+{V2}|CALL",
    "after the project's headers": f'#include <vector>|#include "helper.h"|+{V2}||CALL',
    "already there": '#include "ATen/Dispatch_v2.h"|CALL',
    "there, but too late": f"#include <ATen/ATen.h>|+{V2}|CALL|{V2}",
    "there, but in one branch": f"#include <ATen/ATen.h>|+{V2}|#if A|{V2}|#endif|CALL",
    "there, but in a comment": f"#include <ATen/ATen.h>|+{V2}|/*|{V2}|*/|CALL",
    "outside an #if": f"#if A|#include <ATen/Dispatch.h>|#else|#include <b.h>|#endif|+{V2}|CALL",
    "inside a covering #if": f"#include <a.h>|#ifdef A|#include <ATen/ATen.h>|+{V2}|CALL|#endif",
    "the same, after code": f'#include <a.h>|int a;|#if A|#include "b.h"|+{V2}|CALL|#endif',
    "above both": f"#include <a.h>|+{V2}|#if A|#include <ATen/ATen.h>|CALL|#else|CALL|#endif",
    "under the same test": f"#ifdef A|#include <ATen/ATen.h>|+{V2}|#endif|#ifdef A|CALL|#endif",
    "not if the test changes": (
        f"#ifdef A|#include <ATen/ATen.h>|#endif|#define A|#ifdef A|+{V2}|CALL|#endif"
    ),
    "not where torch may be absent": f"#include <a.h>|#ifdef __cplusplus|+{V2}|CALL|#endif",
    "unless it is there anyway": f"#include <ATen/ATen.h>|+{V2}|#ifdef A|CALL|#endif",
    "inside the guard": f"#ifndef A_H|#define A_H|+|+{V2}||CALL|#endif",
    "after pragma once": f"#pragma once|+|+{V2}||CALL",
    "after the licence": f"// one|// two||+{V2}|+|CALL",
    "above a function's comment": f"+{V2}|+|// what f does|CALL",
    "not in a namespace": f"#include <a.h>|+{V2}|namespace n {{|#include <ATen/Dispatch.h>|CALL|}}",
    "not in extern C": f'+{V2}|+|extern "C" {{|#include <stdio.h>|}}|CALL',
    "at file scope after code": f"int a;|#include <ATen/Dispatch.h>|+{V2}|CALL",
    "below a header of settings": (
        f'#include <c10/a.h>|#include "settings.h"|#include <torch/types.h>|+{V2}|CALL'
    ),
    "before a wrapper": f"#include <a.h>|+{V2}|#define F CALL|#include <ATen/Dispatch.h>",
}


@pytest.mark.parametrize("marked", PLACES.values(), ids=list(PLACES))
def test_place(marked):
    lines = marked.split("|")
    before = "".join(f"{line}\n" for line in lines if not line.startswith("+"))
    after = "".join(f"{line.removeprefix('+')}\n" for line in lines)
    assert_rewrites(before.replace("CALL", OLD), after.replace("CALL", NEW), "a.cpp")


def test_a_byte_order_mark_stays_first():
    assert_rewrites(f"\ufeff{OLD}".encode(), f"\ufeff{V2}\n\n{NEW}".encode(), "a.cpp")
