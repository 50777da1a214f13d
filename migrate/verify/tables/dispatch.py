"""Checks the table of C++ dispatch macros against an installed torch's headers."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from migrate.core.errors import MissingToolError
from migrate.core.version import TorchVersion
from migrate.cpp.model import macros
from migrate.verify.toolchain.compiler import cpp_compiler, output_of
from migrate.verify.toolchain.torch_install import TorchInstall

# For macros such as AT_DISPATCH_ALL_TYPES_AND2, which take extra dtypes. None has these already.
_EXTRA_DTYPES = ("Bool", "QInt8", "QUInt8", "QInt32", "ComplexHalf", "UInt16", "UInt32", "UInt64")


class _Probe(NamedTuple):
    """A call of a dispatch macro, and the dtypes for which the table says that it has cases."""

    name: str  # for the report
    call: str
    dtypes: list[str]


def dispatch_problems(torch: TorchInstall) -> Iterator[str]:
    """Yield a line for each macro or group of dtypes about which the table and torch differ."""
    header = (torch.include / "ATen" / "Dispatch.h").read_text(encoding="utf-8")
    defined = set(re.findall(r"#define (AT_DISPATCH_(?!CASE)\w+)", header))
    yield from _existence_problems(defined, torch.version)

    probes = list(_probes(defined, torch.version))
    labels_by_probe = _case_labels(torch, [probe.call for probe in probes])
    for probe, labels in zip(probes, labels_by_probe, strict=True):
        if labels != probe.dtypes:
            listed = ", ".join(probe.dtypes)
            yield f"{probe.name}: the table has {listed}; torch has {', '.join(labels)}"


def _existence_problems(defined: set[str], version: TorchVersion) -> Iterator[str]:
    """Compare the macros that torch has `defined` with those that the table gives its version."""
    for name in sorted(defined - macros.LEGACY.keys() - macros.STAYING.keys()):
        yield f"{name}: torch has it, and the table does not"
    for name in sorted(macros.STAYING.keys() - defined):
        yield f"{name}: the table has it, and torch does not"
    for name, macro in macros.LEGACY.items():
        is_removed = macro.removed is not None and version >= macro.removed
        is_expected = version >= macro.since and not is_removed
        if is_expected and name not in defined:
            yield f"{name}: torch lacks it, unlike the table"
        if name in defined and not is_expected:
            yield f"{name}: torch has it, unlike the table"


def _probes(defined: set[str], version: TorchVersion) -> Iterator[_Probe]:
    """Yield a probe for each group, each macro that torch has, and each macro's V2 replacement."""
    for name, group in macros.GROUPS.items():
        if version >= group.since:
            dtypes = [dtype for dtype in group.dtypes if version >= group.gained(dtype)]
            yield _Probe(f"group {name}", _v2_call([f"AT_EXPAND({name})"]), dtypes)
    for name, macro in macros.STAYING.items():
        if name in defined and macro.dtypes:
            yield _probe_of_macro(macro)
    for name, macro in macros.LEGACY.items():
        yield _Probe(f"{name} as V2", _v2_call(macro.v2), macro.dtypes)
        if name in defined:
            yield _probe_of_macro(macro)


def _probe_of_macro(macro: macros.Macro) -> _Probe:
    extras = list(_EXTRA_DTYPES[: macro.extras])
    arguments = "".join(f"at::ScalarType::{dtype}, " for dtype in extras)
    return _Probe(macro.name, f'{macro.name}({arguments}t, "", [] {{}})', macro.dtypes + extras)


def _v2_call(dtypes: list[str]) -> str:
    return f'{macros.V2}(t, "", AT_WRAP([] {{}}), {", ".join(dtypes)})'


def _case_labels(torch: TorchInstall, calls: list[str]) -> list[list[str]]:
    """Return the dtypes of the case labels that each call really has, as libclang parses it."""
    source = f"#include <{macros.V2_HEADER}>\n"
    for number, call in enumerate(calls):
        source += f"void f{number}(at::ScalarType t) {{ {call}; }}\n"
    # The libclang wheel has no stddef.h of its own.
    builtin_headers = output_of([*cpp_compiler(), "-print-file-name=include"]).strip()
    flags = ["-std=c++20", "-ferror-limit=0", f"-I{torch.include}", "-isystem", builtin_headers]
    process = subprocess.run(
        [sys.executable, "-m", "migrate.verify.tables.case_labels"],
        input=json.dumps({"source": source, "flags": flags}),
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        raise MissingToolError(f"torch's headers did not parse: {process.stderr.strip()}")
    labels_by_function = json.loads(process.stdout)
    return [labels_by_function[f"f{number}"] for number in range(len(calls))]
