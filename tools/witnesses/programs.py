"""Turning each witness into a program of its own, and running those programs."""

import ast
import hashlib
import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from migrate.releases.companions.versions import COMPANIONS
from migrate.releases.recipes import decorator_named, recipe_files

RECORDS = Path(__file__).parents[2] / "tests" / "recipes" / "recorded"
_RUNNER = Path(__file__).parent / "in_torch" / "run.py"


@dataclass(frozen=True)
class Witness:
    name: str
    release: str  # the old torch that it is recorded on, such as "1.7"
    program: str  # the recipe file's imports, and the function under the name `witness`
    needs_a_run: bool = False  # only `repair --run` finds what to fix in it

    @property
    def record(self) -> Path:
        """The file that holds what the witness gave on its old release."""
        return RECORDS / f"{self.name}.json"

    @property
    def companions(self) -> list[str]:
        """The packages beside torch that it imports, such as torchvision."""
        return [package for package in COMPANIONS if package in self.program]

    @property
    def digest(self) -> str:
        """A hash of the release and the function, by which a record is known to be current."""
        function = self.program[self.program.index("def witness(") :]
        return hashlib.sha256(f"{self.release}\n{function}".encode()).hexdigest()[:16]

    @property
    def is_recorded(self) -> bool:
        if not self.record.exists():
            return False
        return bool(json.loads(self.record.read_bytes())["digest"] == self.digest)


def witnesses() -> list[Witness]:
    """Return the witnesses of every recipe file."""
    found = []
    for path in recipe_files():
        source = path.read_text(encoding="utf-8")
        for statement in ast.parse(source).body:
            if not isinstance(statement, ast.FunctionDef):
                continue
            if mark := decorator_named(statement, "witness"):
                release = ast.literal_eval(mark.args[0])
                options = {str(key.arg): ast.literal_eval(key.value) for key in mark.keywords}
                program = _program(source, statement)
                found.append(Witness(statement.name, release, program, **options))
    return found


def _program(source: str, function: ast.FunctionDef) -> str:
    """Return a module with the file's imports that the function uses, and the function."""
    text = ast.get_source_segment(source, function) or ""
    imports = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            module = statement.names[0].name
            if module == "torch" or f"{module}." in text:
                imports.append(ast.unparse(statement))
    renamed = text.replace(f"def {function.name}(", "def witness(", 1)
    return "\n".join(imports) + f"\n\n\n{renamed}\n"


def write_programs(chosen: Iterable[Witness], folder: Path) -> list[Path]:
    """Write each witness to a file of its name in `folder`, and return the files."""
    files = []
    for witness in chosen:
        file = folder / f"{witness.name}.py"
        file.write_text(witness.program, encoding="utf-8")
        files.append(file)
    return files


def run_programs(python: str | Path, files: list[Path]) -> dict[str, Any]:
    """Run the programs under `python`, and return what each gave, by the name of its witness.

    That is `{"torch": version, "result": ...}`, or has `"error"` and a traceback for a result.
    """
    with TemporaryDirectory(prefix="witnesses-") as name:
        subprocess.run([python, "-B", _RUNNER, name, *files], check=True, cwd=name)
        return {file.stem: json.loads(Path(name, file.stem).read_bytes()) for file in files}
