"""Checks every row under rules/tables against an installed torch. For maintainers of migrate."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import click

from migrate.core.errors import MissingToolError
from migrate.cpp.model import macros
from migrate.releases import foreach as foreach_ops
from migrate.releases.signatures import Signature
from migrate.releases.twins import DEPRECATED, REMOVED, TWINS
from migrate.verify.child import ask
from migrate.verify.name_tables import name_problems
from migrate.verify.toolchain import cpp_compiler, output_of
from migrate.verify.torch_install import TorchInstall, find_torch

# Dtypes that no base has, to stand as the extras.
_EXTRAS = ("Bool", "QInt8", "QUInt8", "QInt32", "ComplexHalf", "UInt16", "UInt32", "UInt64")


def dispatch_problems(torch: TorchInstall) -> Iterator[str]:
    header = (torch.include / "ATen" / "Dispatch.h").read_text(encoding="utf-8")
    defined = set(re.findall(r"#define (AT_DISPATCH_(?!CASE)\w+)", header))
    for name in sorted(defined - macros.LEGACY.keys() - macros.STAYING.keys()):
        yield f"{name}: torch has it, and the table does not"
    for name in sorted(macros.STAYING.keys() - defined):
        yield f"{name}: the table has it, and torch does not"

    calls = {
        f"group {name}": (
            _v2([f"AT_EXPAND({name})"]),
            [dtype for dtype in group.dtypes if torch.version >= group.gained(dtype)],
        )
        for name, group in macros.GROUPS.items()
        if torch.version >= group.since
    }
    for name, macro in macros.STAYING.items():
        if name in defined and macro.dtypes:
            calls[name] = _legacy(macro)
    for name, macro in macros.LEGACY.items():
        is_expected = torch.version >= macro.since and not (
            macro.removed and torch.version >= macro.removed
        )
        if is_expected != (name in defined):
            yield f"{name}: torch {'lacks' if is_expected else 'has'} it, unlike the table"
        calls[f"{name} as V2"] = _v2(macro.v2), macro.dtypes
        if name in defined:
            calls[name] = _legacy(macro)
    found = _case_labels(torch, [call for call, _ in calls.values()])
    for (name, (_, dtypes)), labels in zip(calls.items(), found, strict=True):
        if labels != dtypes:
            yield f"{name}: the table has {', '.join(dtypes)}; torch has {', '.join(labels)}"


def foreach_problems(torch: TorchInstall) -> Iterator[str]:
    actual = ask(torch, "signatures")
    private, public, table = actual["private"], actual["public"], foreach_ops.SIGNATURES
    for op in sorted((private.keys() - foreach_ops.PRIVATE_ONLY | public.keys()) - table.keys()):
        yield f"{op}: torch has it, and the table's signatures do not"
    for op in sorted(foreach_ops.PRIVATE_ONLY - private.keys()):
        yield f"{op}: the table has it, and torch does not"
    for op, signature in table.items():
        if op in private and op in public:
            yield from (
                f"{op}: {problem}" for problem in _mismatches(signature, private[op], public[op])
            )
        else:
            yield f"{op}: the table has it, and torch lacks its private or its public form"


def _mismatches(signature: Signature, overloads: Any, public: Any) -> Iterator[str]:
    by_position: dict[int, set[str]] = {}
    parameters = [parameter for row in overloads for parameter in row]
    for row in overloads:
        for position, parameter in enumerate(
            parameter for parameter in row if not parameter["keyword_only"]
        ):
            by_position.setdefault(position, set()).add(parameter["name"])
    numbers = {parameter["name"] for parameter in parameters if parameter["type"] == "number"}
    tensors = {parameter["name"] for parameter in parameters if parameter["type"] == "Tensor"}
    # A Scalar keyword is a trap if a Tensor overload shares its position and needs no alpha.
    shared = {name for names in by_position.values() if names & tensors for name in names}
    traps = set() if signature.needs_alpha in tensors else shared & numbers
    pairs = {
        "positional parameters": (
            [sorted(names) for names in (*signature.operands, *signature.options)],
            [sorted(names) for names in by_position.values()],
        ),
        "private keywords": (
            sorted(signature.keyword_only),
            sorted({parameter["name"] for parameter in parameters if parameter["keyword_only"]}),
        ),
        "public keywords": (
            [names[0] for names in signature.options] + signature.keyword_only,
            [parameter["name"] for parameter in public if parameter["keyword_only"]],
        ),
        "public operands": (
            len(signature.operands),
            sum(not parameter["keyword_only"] for parameter in public),
        ),
        "keywords that need a number": (sorted(signature.needs_number), sorted(traps)),
    }
    for what, (listed, actual) in pairs.items():
        if listed != actual:
            yield f"the table's {what} are {listed}; torch's are {actual}"


def _legacy(macro: macros.Macro) -> tuple[str, list[str]]:
    extras = list(_EXTRAS[: macro.extras])
    arguments = "".join(f"at::ScalarType::{dtype}, " for dtype in extras)
    return f'{macro.name}({arguments}t, "", [] {{}})', macro.dtypes + extras


def _v2(dtypes: list[str]) -> str:
    return f'{macros.V2}(t, "", AT_WRAP([] {{}}), {", ".join(dtypes)})'


def _case_labels(torch: TorchInstall, calls: list[str]) -> list[list[str]]:
    functions = (f"void f{n}(at::ScalarType t) {{ {call}; }}\n" for n, call in enumerate(calls))
    source = f"#include <{macros.V2_HEADER}>\n" + "".join(functions)
    # The libclang wheel has no stddef.h of its own.
    builtin = output_of([*cpp_compiler(), "-print-file-name=include"]).strip()
    flags = ["-std=c++20", "-ferror-limit=0", f"-I{torch.include}", "-isystem", builtin]
    done = subprocess.run(
        [sys.executable, "-m", "migrate.verify.case_labels"],
        input=json.dumps({"source": source, "flags": flags}),
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise MissingToolError(f"torch's headers did not parse: {done.stderr.strip()}")
    labels = json.loads(done.stdout)
    return [labels[f"f{n}"] for n in range(len(calls))]


@click.command()
@click.option("--python", help="The Python whose torch to check against.")
def main(python: str | None) -> None:
    """Check the tables under rules/ against an installed torch."""
    try:
        torch = find_torch(python, macros.V2_SINCE)
        results = {"dispatch": list(dispatch_problems(torch))}
    except MissingToolError as error:
        raise click.UsageError(str(error)) from None
    results["twins"] = list(name_problems(torch, TWINS))
    results["removed-py"] = list(name_problems(torch, REMOVED))
    results["deprecated-py"] = list(name_problems(torch, DEPRECATED))
    if torch.version >= foreach_ops.SINCE:
        results["foreach"] = list(foreach_problems(torch))
    for table, problems in results.items():
        click.echo(f"{table}.toml: {'failed' if problems else 'passed'} on torch {torch.label}")
        click.echo("".join(f"  {problem}\n" for problem in problems), nl=False)
    if "foreach" not in results:
        click.echo(f"foreach.toml: not run (torch.foreach needs torch {foreach_ops.SINCE})")
    sys.exit(1 if any(results.values()) else 0)


if __name__ == "__main__":
    main()
