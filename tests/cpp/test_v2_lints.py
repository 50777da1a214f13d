import json

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import CASES, outcome

HEADER = "#include <ATen/Dispatch_v2.h>\n"
FOLDER = CASES / "v2-lints"
INDEX = json.loads((FOLDER / "index.json").read_text())
W = "AT_WRAP(g)"


def call(arguments):
    return f'AT_DISPATCH_V2(t, "f", {arguments})'


def lint(text, name="a.cpp", floor=None, header=HEADER):
    target = Target(Bound(TorchVersion.parse(floor), "") if floor else None)
    result = outcome(f"{header}{text}\n".encode(), name, lint=True, target=target)
    found = [
        f"{finding.level} {finding.rule.removeprefix('dispatch-')}" for finding in result.if_written
    ]
    return found, result.data.decode().removeprefix(header).removesuffix("\n")


@pytest.mark.parametrize("name", INDEX)
def test_case(name):
    result = outcome((FOLDER / name).read_bytes(), name, lint=True)
    level = "warning" if INDEX[name]["compiles"] else "error"
    expected = [(INDEX[name]["rule"], level, True)] if INDEX[name]["rule"] else []
    assert [
        (finding.rule, str(finding.level), finding.fixed) for finding in result.if_written
    ] == expected


@pytest.mark.parametrize(
    ("before", "found", "after"),
    [
        ("g<scalar_t, 2>, kHalf", ["error missing-wrap"], "AT_WRAP(g<scalar_t, 2>), kHalf"),
        ("[a, b] { f(); }, kHalf", ["error missing-wrap"], "AT_WRAP([a, b] { f(); }), kHalf"),
        (f"{W}, AT_EXPAND(kHalf, kBool)", ["error needless-expand"], f"{W}, kHalf, kBool"),
        (
            f"{W}, kHalf, kHalf\n#if A\n, kBool\n#endif\n",
            ["error duplicate-dtype"],
            f"{W}, kHalf\n#if A\n, kBool\n#endif\n",
        ),
        (f"{W}, kHalf, torch::kFloat16", ["error duplicate-dtype"], f"{W}, kHalf"),
        (
            f"{W}, kInt, AT_EXPAND(AT_ALL_TYPES), AT_EXPAND(AT_FLOATING_TYPES)",
            ["error duplicate-dtype"] * 2,
            f"{W}, AT_EXPAND(AT_ALL_TYPES)",
        ),
        (
            "[&] { a, b; }, AT_ALL_TYPES, kLong,",
            [
                "error missing-wrap",
                "warning bare-group",
                "error duplicate-dtype",
                "error trailing-comma",
            ],
            "AT_WRAP([&] { a, b; }), AT_EXPAND(AT_ALL_TYPES)",
        ),
    ],
)
def test_fixed(before, found, after):
    assert lint(call(before)) == (found, call(after))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (call(W), ["error no-dtypes"]),
        (call(f"{W},"), ["error no-dtypes"]),
        (call(f"{W}, AT_EXPAND(AT_FLOAT_TYPES)"), ["error unknown-group"]),
        (
            call(f"{W}, AT_EXPAND(AT_ALL_TYPES), AT_EXPAND(AT_INTEGRAL_TYPES_V2)"),
            ["error duplicate-dtype"],
        ),
        (call(f"{W}, kHalf, /* why */ kHalf"), ["error duplicate-dtype"]),
        (call(f"{W}, {', '.join(f'T{n}' for n in range(61))}"), ["error too-many-dtypes"]),
        (f'AT_DISPATCH_V2(x, t, "f", {W}, kHalf)', ["error argument-order"]),
        (call("([&] { a, b; }), kHalf"), []),
        ('AT_DISPATCH_V2(t, "f", kHalf, AT_WRAP(g))', ["error argument-order"]),
        ("#define F(T, rest...) AT_DISPATCH_V2(T, N, rest)", []),
        (f"#if 0\n{call(W)}\n#endif", []),
        (call("BODY, Extra, MY_TYPES"), []),
        (call("[&] { return a < b; }(), kHalf"), []),
        (f"#define F(...) {call(f'{W}, __VA_ARGS__')}", []),
        (f"#define F(...) {call('__VA_ARGS__')}", []),
        ("#define F(...) AT_DISPATCH_V2(__VA_ARGS__, kHalf)", []),
        (call(f"{W},\n#if A\nkHalf\n#else\nkHalf, kBool\n#endif\n"), []),
        (f"#define AT_MY_TYPES kHalf\n{call(f'{W}, AT_EXPAND(AT_MY_TYPES)')}", []),
        (f'#include "unread.h"\n{call(f"{W}, AT_EXPAND(AT_MY_TYPES)")}', []),
        (f"#if A\n#define G kHalf\n#else\n#define G kBool\n#endif\n{call(f'{W}, G, kHalf')}", []),
        (f"#define AT_DISPATCH_V2(a, b, c) c\n{call(W)}", []),
        ('THO_DISPATCH_V2(t, "f", [&] { f(a, b); }, kHalf)', []),
    ],
)
def test_not_fixed(text, found):
    assert lint(text) == (found, text)


def test_a_guessed_group_is_written_out_only_on_request():
    before = call(f"{W}, AT_FLOATING_AND_COMPLEX_TYPES")
    assert lint(before) == (["error unknown-group"], before)
    after = outcome(f"{HEADER}{before}".encode(), "a.cpp", unsafe=True, lint=True).data.decode()
    assert after == HEADER + call(f"{W}, AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(AT_COMPLEX_TYPES)")


def test_the_projects_own_groups_are_looked_through(project):
    project.write(
        {"groups.h": f"{HEADER}#define SMALL kHalf, AT_EXPAND(MORE)\n#define MORE kBool\n"}
    )
    project.write({"a.cpp": f'#include "groups.h"\n{call(f"{W}, AT_EXPAND(SMALL), at::kBool")}'})
    assert project.run("cpp", ".").exit_code == 0
    assert project.read("a.cpp").endswith(call(f"{W}, AT_EXPAND(SMALL)"))


def test_what_depends_on_the_target():
    new_group = call(f"{W}, AT_EXPAND(AT_OPAQUE_TYPES)")
    assert lint(new_group, floor="2.11")[0] == ["warning unknown-group"]
    assert lint(new_group, floor="2.12")[0] == lint(new_group)[0] == []
    assert lint(f"#ifdef AT_OPAQUE_TYPES\n{new_group}\n#endif", floor="2.3")[0] == []

    fifty = call(f"{W}, {', '.join(f'T{n}' for n in range(50))}")
    assert (lint(fifty, floor="2.5")[0], lint(fifty, floor="2.6")[0]) == (
        ["warning too-many-dtypes"],
        [],
    )

    grown = call(f"{W}, AT_EXPAND(AT_FLOAT8_TYPES), kFloat8_e8m0fnu")
    assert lint(grown, floor="2.6") == (["error duplicate-dtype"], grown)
    assert "e8m0" not in lint(grown, floor="2.7")[1]


@pytest.mark.parametrize(
    ("name", "header", "found"),
    [
        ("a.cu", "#include <vector>\n#include <torch/extension.h>\n", ["error missing-include"]),
        ("a.cuh", "#include <torch/extension.h>\n", ["warning missing-include"]),
        ("a.cu", '#include "unread.h"\n', []),
        ("a.cu", "#include <ATen/native/TensorFactories.h>\n", []),
    ],
)
def test_a_missing_include_is_reported_only_if_certain(name, header, found):
    assert lint(call(f"{W}, kHalf"), name, header=header)[0] == found


def test_an_include_through_a_project_header_counts(project):
    project.write({"with.h": HEADER, "without.h": "#include <ATen/ATen.h>\n"})
    project.write(
        {
            f"{name}.cu": f'#include "{name}.h"\n{call(f"{W}, kHalf")}'
            for name in ("with", "without")
        }
    )
    assert project.flagged("cpp", ".") == ["without.cu"]


@pytest.mark.parametrize(
    ("shape", "unfixed"), [("AT_WRAP({})", []), ("{}", ["warning missing-wrap"])]
)
def test_a_body_with_unbalanced_branches_is_linted_but_not_edited(shape, unfixed):
    body = shape.format("[&] {\n#if A\ng(1,\n#else\nh(2,\n#endif\n3); }")
    found, text = lint(call(f"{body}, kHalf, kHalf"))
    assert sorted(found) == ["error duplicate-dtype", *unfixed]
    assert text == call(f"{body}, kHalf")
