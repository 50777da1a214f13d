"""Check that a rewrite kept behaviour: same_result.py BEFORE_DIR AFTER_DIR

Every ``*.py`` file in the two folders must define ``run()``. The two results
must agree in container types, dict key order, dtypes, shapes, ``requires_grad``
and bits (so 0.0 differs from -0.0, and a NaN equals the same NaN).

Exit status: 0 all equal, 1 a case differs, raises or is missing, 2 bad usage.
The cases are executed in this process, so only point it at code you trust.
"""

from __future__ import annotations

import argparse
import struct
import sys
import types
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

Leaf = tuple[str, str, object]  # position in the result, description, exact content


def leaves(value: object, where: str = "result") -> Iterator[Leaf]:
    """Flatten a result into immutable records that compare exactly."""
    kind = type(value).__qualname__
    if isinstance(value, torch.Tensor):
        flat = value.detach().cpu().resolve_conj().resolve_neg().reshape(-1)
        dense = flat.clone(memory_format=torch.contiguous_format)
        bits = bytes(dense.view(torch.uint8).tolist())
        label = f"{kind}({value.dtype}, {list(value.shape)}, grad={value.requires_grad})"
        yield where, f"{label} {flat[:4].tolist()}", bits
    elif isinstance(value, (list, tuple)):
        yield where, f"{kind} of {len(value)}", None
        for index, item in enumerate(value):
            yield from leaves(item, f"{where}[{index}]")
    elif isinstance(value, dict):
        yield where, f"{kind} with keys {list(value)}", None
        for key, item in value.items():
            yield from leaves(item, f"{where}[{key!r}]")
    elif isinstance(value, (float, complex)):
        yield where, f"{kind} {value!r}", struct.pack("<dd", value.real, value.imag)
    elif value is None or isinstance(value, (int, str, bytes, torch.dtype)):
        yield where, f"{kind} {value!r}", None
    else:
        raise TypeError(f"{where}: cannot compare a {kind}")


def execute(path: Path, side: str) -> list[Leaf]:
    """Run one case from its bytes, so that no cached bytecode is read or written."""
    module = types.ModuleType(f"_oracle_{side}_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    torch.manual_seed(0)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return list(leaves(module.run()))


def compare(before: Path, after: Path) -> str | None:
    """Return the first problem with one case, or None if there is none."""
    results = []
    for side, path in (("before", before), ("after", after)):
        if not path.is_file():
            return f"missing from the {side} folder"
        try:
            results.append(execute(path, side))
        except (Exception, SystemExit) as error:
            message = str(error).strip().partition("\n")[0]
            return f"{side} raised {type(error).__name__}: {message[:160]}"
    # A container's record holds its length, so unequal lengths always show here.
    for old, new in zip(*results, strict=False):
        if old != new:
            return f"{old[0]} differs: {old[1]} -> {new[1]}"
    return None


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Compare run() before and after a rewrite.")
    parser.add_argument("before", type=Path, metavar="BEFORE_DIR")
    parser.add_argument("after", type=Path, metavar="AFTER_DIR")
    args = parser.parse_args(argv)
    folders: tuple[Path, Path] = (args.before.resolve(), args.after.resolve())
    for folder in folders:
        if not any(folder.glob("*.py")):
            parser.error(f"no *.py cases in {folder}")

    torch.set_num_threads(1)
    names = sorted({path.name for folder in folders for path in folder.glob("*.py")})
    failed = 0
    for name in names:
        problem = compare(folders[0] / name, folders[1] / name)
        if problem is not None:
            failed += 1
            print(f"FAIL {name}: {problem}")
    print(f"{len(names) - failed} of {len(names)} cases equal on torch {torch.__version__}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
