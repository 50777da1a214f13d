"""Finding the project's line behind a compiler's error."""

import random
from pathlib import Path

import pytest

from migrate.observe.compilers import compiler_errors

FILES = [Path("/p/csrc/cpu/op.cpp"), Path("/p/csrc/cuda/op.cpp"), Path("/p/csrc/k.cu")]
HEADER = "/env/torch/include/ATen/Dispatch.h"
OUTPUTS = {
    "gcc": ("csrc/cuda/op.cpp:7:3: error: 'AT_CHECK' was not declared", 1, 7, True),
    "pip": ("      /tmp/pip-1/csrc/cpu/op.cpp:1:10: fatal error: THC/THC.h: No such", 0, 1, True),
    "colours": ("\x1b[01m\x1b[Kcpu/op.cpp:2:1:\x1b[m\x1b[K error: expected ';'\r", 0, 2, False),
    "nvcc": ('/p/csrc/k.cu(12): error: identifier "THCState" is undefined', 2, 12, True),
    "MSVC": ("k.cu(4,9): error C2065: 'x': undeclared identifier", 2, 4, False),
    "macro": (
        f"In file included from /p/csrc/cpu/op.cpp:1:\n{HEADER}:9:5: error: cannot convert\n"
        f"{HEADER}:20:3: note: in expansion of macro 'AT_DISPATCH_SWITCH'\n"
        "/p/csrc/cpu/op.cpp:30:3: note: in expansion of macro 'AT_DISPATCH_ALL_TYPES'",
        0,
        30,
        True,
    ),
    "template": (
        f"/p/csrc/cpu/op.cpp:40:8:   required from here\n{HEADER}:9:5: error: no match",
        0,
        40,
        True,
    ),
    "nvcc template": (
        f'{HEADER}(9): error: no instance\n  instantiation of "f" at line 5 of k.cu',
        2,
        5,
        True,
    ),
}


@pytest.mark.parametrize(("output", "file", "line", "is_of_torch"), OUTPUTS.values(), ids=OUTPUTS)
def test_an_error_is_placed_in_the_project(output, file, line, is_of_torch):
    (error,) = compiler_errors(output.split("\n") * 2, FILES)
    assert (error.place, error.is_of_torch) == ((FILES[file], line), is_of_torch)


def test_of_the_errors_in_headers_only_the_first_for_each_line_of_the_project_counts():
    output = [
        "In file included from /p/csrc/k.cu:1:",
        f"{HEADER}:9:5: error: first",
        f"{HEADER}:10:5: error: follows from it",
        f"In file included from {HEADER}:12,",
        "                 from /p/csrc/k.cu:1:",
        "/env/torch/include/c10/Half.h:3:1: error: so does this",
        "/p/csrc/k.cu:7:1: error: its own",
        "/elsewhere/vendored.cpp:2:1: error: in another source",
    ]
    errors = [
        (error.place.number, error.failure.message) for error in compiler_errors(output, FILES)
    ]
    assert errors == [(1, "first"), (7, "its own"), (2, "in another source")]


def test_a_header_that_refuses_the_compiler_is_the_only_cause():
    output = [
        "In file included from /p/csrc/k.cu:1:",
        f"{HEADER}:9:2: error: #error C++20 or later compatible compiler is required",
        "/p/csrc/k.cu:7:1: error: 'Tensor' does not name a type",
    ]
    (error,) = compiler_errors(output, FILES)
    assert (error.place, "C++20" in error.failure.message) == ((FILES[2], 1), True)


def test_an_error_in_a_header_counts_if_nothing_says_what_led_to_it():
    output = [f"{HEADER}:9:5: error: first", f"{HEADER}:10:5: error: second"]
    assert [error.failure.message for error in compiler_errors(output, FILES)] == ["first"]


def test_other_lines_are_no_errors():
    output = [
        "a.cpp:1:2: warning: error: x",
        "RuntimeError: a.py:3: error",
        "error: command failed",
    ]
    assert compiler_errors(output, FILES) == []


def test_any_output_can_be_read():
    generator = random.Random(0)
    lines = [line for output, *_ in OUTPUTS.values() for line in output.split("\n")]
    for _ in range(2000):
        output = []
        for line in generator.choices(lines, k=4):
            cut = generator.randrange(len(line))
            output.append(
                line[:cut] + generator.choice(["", "\0", ":", "(", "9" * 30]) + line[cut:]
            )
        assert all(error.place.number >= 0 for error in compiler_errors(output, FILES))
