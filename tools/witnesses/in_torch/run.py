"""Runs witnesses under some torch: `run.py FOLDER PROGRAM...`. Writes a JSON file for each."""

import json
import os
import runpy
import sys
import traceback
import warnings
from pathlib import Path

import torch


def plain(value: object) -> object:
    """Return a result as JSON can hold it. A tuple of any kind becomes a list."""
    if isinstance(value, torch.Tensor):
        values = plain(value.tolist())
        return {"dtype": str(value.dtype), "shape": list(value.shape), "values": values}
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, complex):
        return {"real": value.real, "imaginary": value.imag}
    if isinstance(value, (torch.dtype, torch.device)):
        return str(value)
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    raise TypeError(f"a witness cannot return a {type(value).__name__}")


def run(program: str, output: Path) -> None:
    outcome = {"torch": str(torch.__version__).partition("+")[0]}  # type: dict[str, object]
    try:
        outcome["result"] = plain(runpy.run_path(program)["witness"]())
    except Exception:
        outcome["error"] = traceback.format_exc()
    output.write_text(json.dumps(outcome))


def main() -> None:
    folder, *programs = sys.argv[1:]
    warnings.simplefilter("ignore")
    for program in programs:
        # A process for each, as a witness may change torch's global state.
        child = os.fork()
        if child == 0:
            run(program, Path(folder, Path(program).stem))
            os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    main()
