import re
import subprocess

import pytest

from migrate.core.errors import MigrateError
from migrate.core.version import Bound, Target, TorchVersion
from migrate.cpp.model import macros
from tests.support import assert_stays, outcome

CALL = 'AT_DISPATCH_ALL_TYPES(t, "f", g);\n'
STAYS = {
    'AT_DISPATCH_ALL_TYPES(t, "f");': "has fewer",
    'AT_DISPATCH_ALL_TYPES_AND(t, "f", [&] { int a, b; });': "arguments before the body",
    'AT_DISPATCH_ALL_TYPES_AND({{ extra }}, t, "f", g);': "arguments before the body",
    "#define F(rest...) AT_DISPATCH_ALL_TYPES(rest, [&] { int a, b; })": "variadic",
    '#define F(...) AT_DISPATCH_ALL_TYPES(t, "f", ##__VA_ARGS__)': "pasted with ##",
    '#define F(X) AT_DISPATCH_##X(t, "f", g)': "name is pasted",
    '#define BEGIN AT_DISPATCH_ALL_TYPES(t, "f", [&] {\n#define END })': "no closing",
    'APPLY(AT_DISPATCH_ALL_TYPES, t, "f", g);': "without arguments",
    'AT_DISPATCH_ALL_TYPES(t, "f", [&] {\n#if A\n});\n#else\n});\n#endif': "same #if branch",
    'AT_DISPATCH_ALL_TYPES(t, "f", [&] {\n#if A\ng(\n#endif\n1); });': "different parentheses",
    'AT_DISPATCH_ALL_TYPES(t,\n#if A\n"a",\n#else\n"b",\n#endif\ng);': "directive chooses",
    'AT_DISPATCH_ALL_TYPES_AND9(t, "f", g);': "not a macro of any torch",
    f"#ifndef AT_DISPATCH_V2\n{CALL}#endif": "fallback",
    f"#if TORCH_VERSION_MAJOR > 1\nAT_DISPATCH_V2();\n#else\n{CALL}#endif": "fallback",
    f"#define AT_DISPATCH_CASE_FLOATING_TYPES(...)\n{CALL}": "redefines AT_DISPATCH_CASE_FLOATING",
    f"#define AT_ALL_TYPES at::kFloat\n{CALL}": "redefines AT_ALL_TYPES",
    f"#define AT_CONCAT(a, b) a##b\n{CALL}": "redefines AT_CONCAT",
    '#define F(at) AT_DISPATCH_FLOATING_TYPES_AND_HALF(at, "f", g)': "would capture",
    f"#undef AT_WRAP\n{CALL}": "redefines AT_WRAP",
}


@pytest.mark.parametrize(("text", "reason"), STAYS.items())
def test_what_stays_says_why(text, reason):
    assert_stays(text, "a.cpp", reason)


@pytest.mark.parametrize(
    "text",
    [
        "#if defined(AT_DISPATCH_ALL_TYPES)\n#error don't use AT_DISPATCH_ALL_TYPES(\n#endif\n",
        '#define AT_DISPATCH_ALL_TYPES_AND9(...)\nAT_DISPATCH_ALL_TYPES_AND9(t, "f", g);',
        f"/* unterminated {CALL}",
    ],
)
def test_what_is_not_a_use_is_not_reported(text):
    assert_stays(text, "a.cpp")


def test_a_removed_macro_is_an_error_unless_the_project_stops_before_its_removal():
    text = 'AT_DISPATCH_ALL_TYPES_AND_HALF(t, "f", g);'

    def level(**bounds):
        target = Target(**{end: Bound(TorchVersion(*at), "") for end, at in bounds.items()})
        return str(
            max(finding.level for finding in outcome(text, "a.cpp", target=target).if_unwritten)
        )

    assert level() == "error"
    assert level(floor=(1, 8)) == "error"
    assert level(floor=(2, 3), ceiling=(2, 5)) == "warning"
    assert level(floor=(1, 8), ceiling=(2, 5)) == "note"


def test_a_removed_macro_is_repaired_without_v2_for_an_old_floor():
    target = Target(Bound(TorchVersion(1, 8), ""))
    result = outcome('AT_DISPATCH_ALL_TYPES_AND_HALF(t, "f", g);', "a.cpp", target=target)
    assert result.data == b'AT_DISPATCH_ALL_TYPES_AND(at::kHalf, t, "f", g);'


def test_nesting_has_a_limit():
    def nested(depth):
        return 'AT_DISPATCH_ALL_TYPES(t, "f", [&] {\n' * depth + "});\n" * depth

    assert outcome(nested(64), "a.cpp").data.count(b"AT_DISPATCH_V2") == 64
    with pytest.raises(MigrateError, match="limit of 64"):
        outcome(nested(65), "a.cpp")


def test_input_that_crashes_the_clang_parser_is_only_lexed():
    assert b"AT_DISPATCH_V2" in outcome("int a = " + "!" * 20_000 + "1;\n" + CALL, "a.cpp").data


@pytest.mark.torch
def test_every_macro_keeps_its_cases_in_order(torch_include):
    current = [macro for macro in macros.LEGACY.values() if not macro.removed]
    calls = "".join(
        f'{macro.name}({"".join(f"Extra{n}, " for n in range(macro.extras))}t, "f", g);\n'
        for macro in current
    )

    def cases(text):
        command = ["g++", "-E", "-P", "-std=c++20", "-I", torch_include, "-x", "c++", "-"]
        expanded = subprocess.run(command, input=text, capture_output=True, check=True).stdout
        return re.findall(rb"case (?:\w+::)*k?(\w+) ?:", expanded.partition(b"HERE;")[2])

    before = f"#include <ATen/Dispatch.h>\nHERE;\n{calls}".encode()
    assert len(cases(before)) == sum(len(macro.dtypes) + macro.extras for macro in current)
    assert cases(outcome(before, "a.cpp").data) == cases(before)


def test_a_call_that_is_compiled_only_with_v2_converts():
    assert outcome(f"#ifdef AT_DISPATCH_V2\n{CALL}#endif", "a.cpp").if_written[0].fixed


def test_a_moved_comment_that_spans_a_backslash_is_not_padded():
    text = '#define F(T)    \\\n  AT_DISPATCH_ALL_TYPES_AND(/* a\\\n b */ kBool, T, "f", g)\n'
    text = "#include <ATen/Dispatch.h>\n" + text
    assert b"/* a\\\n b */ kBool" in outcome(text, "a.cpp").data.partition(b"AT_WRAP")[2]
