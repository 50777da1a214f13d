#!/usr/bin/env python3
"""Check that two C++ files dispatch the same dtypes to the same bodies.

Usage: same_dispatch.py INCLUDE_DIR BEFORE AFTER
Exit status: 0 equivalent, 1 different, 2 could not decide.

Both files go through the real preprocessor ($CXX, default g++) with nothing
defined but the macros of torch's own Dispatch headers. Other includes are
dropped, so no build setup is needed, and macros from them stay opaque. The V2
macros exist only from the line that includes them, unless BEFORE already uses
them through some other header. Every #if branch except `#if 0` is visited and
every #define that mentions a dispatch macro is expanded at least once.

Ignored: layout, comments, __LINE__, the order of the cases of one dispatch and
the namespace of a dtype. Whether a name is in scope is for a compiler to say.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LEGACY_HEADERS = ("torch/headeronly/core/Dispatch.h", "ATen/Dispatch.h")
V2_HEADERS = ("torch/headeronly/core/Dispatch_v2.h", "ATen/Dispatch_v2.h")
# Dropped in torch 2.6. Supplied here so that older code can still be compared.
REMOVED_MACRO = """
#ifndef AT_DISPATCH_ALL_TYPES_AND_HALF
#define AT_DISPATCH_ALL_TYPES_AND_HALF(T, N, ...) \
AT_DISPATCH_ALL_TYPES_AND(at::ScalarType::Half, T, N, __VA_ARGS__)
#endif
"""

COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?\*/"
LITERAL = (
    r'(?:u8|[uUL])?R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)"'
    r'|"(?:\\.|[^"\\\n])*"'
    r"|'(?:\\.|[^'\\\n])+'"
    r"|\d(?:'?[\w.])*"
)
DIRECTIVE = re.compile(
    rf'^[ \t]*#[ \t]*(?P<word>\w+)(?P<rest>(?:\\\n|{COMMENT}|"[^"\n]*"|[^\n])*)'
    rf"|{COMMENT}|{LITERAL}|\w+",
    re.ASCII | re.DOTALL | re.MULTILINE,
)
TOKEN = re.compile(
    rf"{LITERAL}"
    r"|(?:(?:at|c10|torch|headeronly)::)*(?:ScalarType::|k)(?P<dtype>[A-Z]\w*)"
    r"|\w+|::|->|\+\+|--|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|\S",
    re.ASCII | re.DOTALL,
)
DISPATCH_SWITCH = ["switch", "(", "_st", ")"]

Config = frozenset[str]  # the #if conditions taken to be true


def read(path: Path) -> str:
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    return data.replace(b"\r\n", b"\n").decode("latin-1")


def directives(text: str) -> Iterator[re.Match[str]]:
    return (m for m in DIRECTIVE.finditer(text) if m["word"])


def macros_of(include_dir: Path, names: tuple[str, ...]) -> str:
    """The definitions in the named headers, without their includes or C++."""
    paths = [include_dir / name for name in names]
    if not paths[0].exists():  # the header-only layer arrived in torch 2.10
        del paths[0]
    return "".join(
        m[0] + "\n"
        for path in paths
        for m in directives(read(path))
        if m["word"] not in ("include", "pragma")
    )


def condition(match: re.Match[str]) -> tuple[str, bool]:
    """A key for what a branch tests, and the value that selects the branch."""
    key = re.sub(rf"{COMMENT}|\\\n|\s", "", match["rest"], flags=re.DOTALL)
    if match["word"] in ("ifdef", "ifndef"):
        return f"defined({key})", match["word"] == "ifdef"
    if re.fullmatch(r"!defined\(\w+\)", key):
        return key[1:], False
    return key, True


def configs(text: str) -> set[Config]:
    """For each branch in the text, one configuration that reaches it."""
    found = {Config()}
    stack: list[list[tuple[str, bool]]] = []
    for m in directives(text):
        if m["word"] in ("if", "ifdef", "ifndef"):
            stack.append([condition(m)])
        elif m["word"] in ("elif", "else") and stack:
            key, value = stack[-1][-1]
            stack[-1][-1] = key, not value
            if m["word"] == "elif":
                stack[-1].append(condition(m))
        elif m["word"] == "endif" and stack:
            stack.pop()
        found.add(Config(key for level in stack for key, value in level if value))
    return found


def sample_use(definition: str) -> str:
    """A use of the macro being defined, so that unused wrappers expand too."""
    head = re.match(r"\s*(\w+)(\([^)]*\))?", definition.replace("\\\n", ""))
    if head is None:
        return ""
    arguments = (head[2] or "").replace("...", "v1, v2, v3, v4, v5, v6, v7, v8")
    return f"{head[1]}{arguments};"


def prepare(text: str, config: Config, v2_macros: str) -> str:
    def replace(m: re.Match[str]) -> str:
        word = m["word"]
        if word == "include":
            return v2_macros if V2_HEADERS[1] in m["rest"] else ""
        if word == "error":
            return ""
        if word in ("if", "ifdef", "ifndef", "elif"):
            key, value = condition(m)
            taken = key == "1" if key in ("0", "1") else (key in config) == value
            return f"#{'elif' if word == 'elif' else 'if'} {int(taken)}"
        if word == "define" and "AT_DISPATCH" in m["rest"]:
            return f"{m[0]}\n{sample_use(m['rest'])}"
        return "LINE" if m[0] == "__LINE__" else m[0]

    return DIRECTIVE.sub(replace, text) + "\n"


def preprocess(text: str) -> subprocess.CompletedProcess[str]:
    compiler = os.environ.get("CXX", "g++")
    flags = ["-E", "-P", "-w", "-std=c++20", "-D__LINE__=LINE", "-x", "c++", "-"]
    return subprocess.run(
        [compiler, *flags],
        input=text,
        capture_output=True,
        encoding="latin-1",
        check=False,
    )


def sort_cases(items: list[str]) -> list[str]:
    """Order the `case` groups of a switch; nested blocks are single items."""
    starts = [i for i, item in enumerate(items) if item in ("case", "default")]
    ends = [*starts[1:], len(items)]
    groups = sorted(" ".join(items[a:b]) for a, b in zip(starts, ends, strict=False))
    return items[: starts[0]] + groups if starts else items


def canonical(expanded: str) -> str:
    blocks: list[list[str]] = [[]]
    for m in TOKEN.finditer(expanded):
        token = f"dtype:{m['dtype']}" if m["dtype"] else m[0]
        if token == "{":
            blocks.append([])
        elif token == "}" and len(blocks) > 1:
            items = blocks.pop()
            if blocks[-1][-4:] == DISPATCH_SWITCH:
                items = sort_cases(items)
            blocks[-1].append("{ " + " ".join(items) + " }")
        else:
            blocks[-1].append(token)
    return " { ".join(" ".join(items) for items in blocks)


def gets_v2_indirectly(text: str) -> bool:
    matches = list(DIRECTIVE.finditer(text))
    return any(m[0] == "AT_DISPATCH_V2" for m in matches) and not any(
        m["word"] == "include" and V2_HEADERS[1] in m["rest"] for m in matches
    )


def compare(include_dir: Path, before: str, after: str) -> str | None:
    """Describe the first difference, or return None if there is none."""
    prelude = macros_of(include_dir, LEGACY_HEADERS) + REMOVED_MACRO
    v2 = macros_of(include_dir, V2_HEADERS)
    if gets_v2_indirectly(before):
        prelude += v2
    for config in sorted(configs(before) | configs(after), key=sorted):
        where = f" with {', '.join(sorted(config))}" if config else ""
        old = preprocess(prelude + prepare(before, config, v2))
        if old.returncode:
            raise ValueError(f"BEFORE does not preprocess{where}: {old.stderr[:300]}")
        new = preprocess(prelude + prepare(after, config, v2))
        if new.returncode:
            return f"AFTER does not preprocess{where}: {new.stderr[:300]}"
        a, b = canonical(old.stdout), canonical(new.stdout)
        if a != b:
            at = len(os.path.commonprefix([a, b]))  # noqa: RUF071 (text, not paths)
            near = slice(max(0, at - 60), at + 80)
            return f"different{where}\n  before: {a[near]}\n  after:  {b[near]}"
    return None


def main(argv: list[str]) -> int:
    if len(argv) != 3:
        print("usage: same_dispatch.py INCLUDE_DIR BEFORE AFTER", file=sys.stderr)
        return 2
    include_dir, before, after = map(Path, argv)
    try:
        difference = compare(include_dir, read(before), read(after))
    except (OSError, ValueError) as error:
        print(f"cannot decide: {error}", file=sys.stderr)
        return 2
    if difference:
        print(difference, file=sys.stderr)
    return 1 if difference else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
