"""Which releases reach HERE. In each text, `|` between spaces is a line break."""

import random
import subprocess
from pathlib import Path

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from migrate.cpp.model.reach import reach_at
from migrate.cpp.model.unit import CppUnit
from migrate.project.context import Context
from migrate.releases.sets import EVERY
from tests.support import outcome

MAJOR, MINOR, PATCH = (f"TORCH_VERSION_{part}" for part in ("MAJOR", "MINOR", "PATCH"))
FROM_2_3 = f"{MAJOR} > 2 || ({MAJOR} == 2 && {MINOR} >= 3)"
AT_LEAST = f"#define AT_LEAST(a, b) ({MAJOR} > (a) || ({MAJOR} == (a) && {MINOR} >= (b)))"
OLD = 'AT_DISPATCH_ALL_TYPES(t, "f", g);'
NEW = 'AT_DISPATCH_V2(t, "f", AT_WRAP(g), AT_EXPAND(AT_ALL_TYPES));'
V2 = "#include <ATen/Dispatch_v2.h>"


def code(text):
    return text.replace(" | ", "\n") + "\n"


def span(text):
    """`2.3-` is 2.3 and newer, and `-2.2` is 2.2 and older."""
    first, _, last = text.partition("-")
    low, high = TorchVersion.parse(first or "0.0"), TorchVersion.parse(last or "9.0")
    return {release for release in EVERY if text and low <= release <= high}


def reach(text):
    unit = CppUnit(code(text).encode(), Context(Path("a.cpp")))
    return reach_at(unit, unit.tokens.indices_of(b"HERE")[0])


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        (f"#if {FROM_2_3} | HERE", "2.3-"),
        (f"#if {FROM_2_3} | #else | HERE", "-2.2"),
        (f"#if {FROM_2_3} | #endif | HERE", "-"),
        (f"#if {FROM_2_3} | #elif {MAJOR} == 2 | HERE", "2.0-2.2"),
        (f"#if {MAJOR} >= 2 | #if not ({MINOR} > 4 or 0) | HERE", "2.0-2.4"),
        (f"#if {MAJOR} * 10000 + {MINOR} * 100 + {PATCH} >= 20301 | HERE", "2.3-"),
        (f"#if {MAJOR} * 10000 + {MINOR} * 100 + {PATCH} < 20301 | HERE", "-2.3"),
        ("#if TORCH_ABI_VERSION >= TORCH_VERSION_2_12_0 | HERE", "2.12-"),
        (f"#ifndef {MAJOR} | HERE", "-1.7"),
        (f"{AT_LEAST} | #if !AT_LEAST(2, 6) | HERE", "-2.5"),
        (f"#define V ({MAJOR} * 100 + {MINOR}) | #define MIN 204 | #if V >= MIN | HERE", "2.4-"),
        (f"#ifndef V | #define V {MAJOR} | #endif | int a; | #if V == 2 | HERE", "2.0-"),
        (f"#if {FROM_2_3} | #define NEW | #endif | #ifndef NEW | HERE", "-2.2"),
        (
            f"#if {FROM_2_3} | #define NEW 1 | #else | #define NEW 0 | #endif | #if NEW | HERE",
            "2.3-",
        ),
        (f"#define A 1 | #if {FROM_2_3} | #undef A | #endif | #if A | HERE", "-2.2"),
        (f"#ifndef NEW | HERE | #endif | #if {FROM_2_3} | #define NEW | #endif", "-"),
        ("#if defined AT_DISPATCH_V2 | HERE", "2.3-"),
        ("#ifndef TORCH_CHECK | HERE", "-1.1"),
        ("#if defined(__has_include) && __has_include(<ATen/Dispatch_v2.h>) | HERE", "2.3-"),
        ('#if __has_include("THC/THC.h") | #else | HERE', "1.11-"),
        ("#if 0 | HERE", ""),
        ("#if 1 | #else | HERE", ""),
        (f"#if {MAJOR} < 2 | #error too old | #endif | HERE", "2.0-"),
        (f"HERE | #if {MAJOR} < 2 | #error too old | #endif", "-"),
        (f"#ifdef GPU | #if {MAJOR} < 2 | #error | #endif | HERE", "2.0-"),
        (f"#ifdef GPU | #if {MAJOR} < 2 | #error | #endif | #endif | HERE", "-"),
        ("#if MY_TORCH_VERSION < 2 | #error | #endif | HERE", "-"),
        ("#error not for use | HERE", "-"),
        # A build option is no guard.
        ("#ifdef USE_CUDA | HERE", "-"),
        ("#if CUDA_VERSION >= 12000 | #else | HERE", "-"),
        ("#if __has_include(<cudnn.h>) | #else | HERE", "-"),
        ("#define USE_OLD 0 | #if USE_OLD | HERE", "-"),
        ("#ifndef TORCH_VERSION_UTILS_H | HERE", "-"),
        (f"#if defined(USE_CUDA) && {MAJOR} >= 2 | HERE", "2.0-"),
        (f"#if defined(USE_CUDA) && {MAJOR} >= 2 | #else | HERE", "-"),
        (f"#ifndef FORCE | #define FORCE 0 | #endif | #if FORCE || {MAJOR} >= 2 | HERE", "-"),
        ("#define A B | #define B A | #if A | HERE", "-"),
        ("#if 1 / 0 | HERE", "-"),
        (f"#if {'(' * 5000}1{')' * 5000} | HERE", "-"),
    ],
    ids=lambda value: value[:80],
)
def test_a_test_counts_as_what_it_computes(text, releases):
    assert reach(text) == (span(releases), span(releases))


@pytest.mark.parametrize(
    "test",
    [
        "defined(VERSION_GE_1_5)",
        "PYTORCH_VERSION < 10500",
        "MY_TORCH_MINOR > 4",
        "HAVE_THC",
        f"FROM_ELSEWHERE({MAJOR}, {MINOR})",
        f"{MAJOR} >",
    ],
)
def test_an_unreadable_version_test_makes_no_release_certain(test):
    assert reach(f"#if {test} | HERE") == reach(f"#if {test} | #else | HERE") == (EVERY, set())


def test_a_macro_that_doubles_at_each_step_is_given_up():
    chain = " | ".join(f"#define M{n + 1} (M{n} + M{n})" for n in range(60))
    assert reach(f"#define M0 {MAJOR} | {chain} | #if M60 | HERE").possible == EVERY


def expression(rng, depth):
    if depth == 0:
        return rng.choice([MAJOR, MINOR, MINOR, "2", "3", "010", "0xbU", "AT_LEAST(2, 4)"])
    left, right, third = (expression(rng, rng.randrange(depth)) for _ in range(3))
    sign = rng.choice(
        ["||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "*", "&", "^", "|", "and", "or"]
    )
    forms = [f"{left} {sign} {right}"] * 4 + [f"!({left})", f"({left} ? {right} : {third})"]
    return rng.choice(forms)


def test_the_preprocessor_agrees(tool):
    rng = random.Random(0)
    blocks = (f"#if {expression(rng, 4)}\nHERE {n}\n#endif\n" for n in range(200))
    text = f"{AT_LEAST}\n{''.join(blocks)}".encode()
    unit = CppUnit(text, Context(Path("a.cpp")))
    for release in map(TorchVersion.parse, ("1.8", "1.13", "2.3", "2.4", "2.11")):
        version = [f"-D{MAJOR}={release.major}", f"-D{MINOR}={release.minor}"]
        command = [tool("g++"), "-E", "-P", "-x", "c++", *version, "-"]
        output = subprocess.run(command, input=text, capture_output=True, check=True).stdout
        reached = [
            at for at in unit.tokens.indices_of(b"HERE") if release in reach_at(unit, at).certain
        ]
        assert [unit.tokens.word(at + 1) for at in reached] == output.split()[1::2]


@pytest.mark.parametrize("seed", range(20))
def test_any_run_of_directives_has_a_reach(seed):
    rng = random.Random(seed)
    starts = [
        "if",
        "if",
        "elif",
        "else",
        "endif",
        "ifdef",
        "ifndef",
        "define",
        "define",
        "undef",
        "error",
    ]
    words = (
        f"A B A( ( ) , ! ? : - << / ## 0 1 1e3 'a' defined __has_include {MAJOR} {PATCH}".split()
    )
    lines = (
        f"#{rng.choice(starts)} {' '.join(rng.choices(words, k=rng.randrange(6)))}\nHERE\n"
        for _ in range(60)
    )
    unit = CppUnit("".join(lines).encode(), Context(Path("a.cpp")))
    assert all(
        reach_at(unit, at).certain <= reach_at(unit, at).possible
        for at in unit.tokens.indices_of(b"HERE")
    )


def test_the_projects_headers_supply_its_version_macros(project):
    flags = (
        "#ifndef FLAGS_H | #define FLAGS_H | #if AT_LEAST(1, 5) | #define MODERN | #endif | #endif"
    )
    project.write(
        {"inc/least.h": code(AT_LEAST), "inc/flags.h": code(f'#include "least.h" | {flags}')}
    )
    uses = "#ifndef MODERN | AT_CHECK(a); | #else | AT_CHECK(b); | #endif"
    project.write({"a.cpp": code(f'#include <ATen/ATen.h> | #include "flags.h" | {uses}')})
    assert [(found["line"], found["level"]) for found in project.report("check")["findings"]] == [
        (6, "error")
    ]


def migrated(text, floor):
    target = Target(Bound(TorchVersion.parse(floor), "") if floor else None)
    result = outcome(code(text), "a.cpp", target=target)
    return result.data.decode().replace("\n", " | ").removesuffix(" | ")


@pytest.mark.parametrize("floor", [None, "2.1"])
def test_the_branch_for_new_torch_converts_and_old_torch_does_not_see_its_include(floor):
    body = f"void f() {{ | #if {FROM_2_3} | %s | #else | {OLD} | #endif | }}"
    guarded = f"#if __has_include(<ATen/Dispatch_v2.h>) | {V2} | #endif"
    before = f"#include <ATen/ATen.h> | {body % OLD}"
    assert migrated(before, floor) == f"#include <ATen/ATen.h> | {guarded} | {body % NEW}"
    assert migrated(before, "2.3") == f"#include <ATen/ATen.h> | {V2} | {body % NEW}"


def test_an_include_that_every_release_of_the_call_gets_is_not_repeated():
    text = f"#if {FROM_2_3} | {V2} | #endif | #if {MAJOR} == 2 && {MINOR} > 5 | %s | #endif"
    assert migrated(text % OLD, "1.8") == text % NEW


def test_a_call_that_is_held_back_does_not_move_the_include_out_of_the_guard():
    text = f"{OLD} | #if {FROM_2_3} | #include <ATen/ATen.h> | %s | #endif"
    assert migrated(text % OLD, "1.8") == text % f"{V2} | {NEW}"


@pytest.mark.parametrize("test", ["0", "PYTORCH_VERSION > 20300", "defined(USE_CUDA)"])
def test_other_tests_do_not_lift_the_floor(test):
    text = f"#include <ATen/ATen.h> | #if {test} | {OLD} | #endif"
    assert migrated(text, "2.1") == text


@pytest.mark.parametrize("is_a_cycle", [False, True])
def test_a_long_chain_of_tests_is_followed_to_its_start(project, is_a_cycle):
    links = [f"#ifdef A{n} | #define A{n + 1} | #endif" for n in range(400)]
    if is_a_cycle:
        links.append("#ifdef A400 | #define A1 | #endif")
    project.write({"chain.h": code(" | ".join([f"#if {FROM_2_3} | #define A0 | #endif", *links]))})
    project.write({"a.cpp": code('#include "chain.h" | #ifndef A400 | AT_CHECK(a); | #endif')})
    report = project.report("check", "a.cpp")
    assert report["errors"] == []
    if not is_a_cycle:
        text = " | ".join([f"#if {FROM_2_3} | #define A0 | #endif", *links, "#ifdef A400 | HERE"])
        assert reach(text).possible == span("2.3-")
