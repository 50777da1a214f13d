"""Each witness, rewritten by `migrate` and run on today's torch, gives what an old torch gave."""

import ast
import json
import math
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from os import environ

import pytest

from migrate.releases.recipes import keyword_recipes, recipes
from migrate.releases.sets import NEWEST
from tests.support import ROOT
from tools.witnesses.programs import RECORDS, run_programs, witnesses, write_programs

WITNESSES = {witness.name: witness for witness in witnesses()}
RECIPES = {recipe.function.name: recipe for recipe in (recipes() | keyword_recipes()).values()}

RUNS_THEM_ALL = """
import glob, runpy, unittest
class Witnesses(unittest.TestCase):
    pass
for program in glob.glob("*/*.py"):
    setattr(Witnesses, f"test {program}", staticmethod(runpy.run_path(program)["witness"]))
unittest.main()
"""


def is_close(new, old):
    """Floats may differ by rounding. Everything else, a type too, must be equal."""
    if type(new) is not type(old):
        return False
    if isinstance(old, dict):
        return new.keys() == old.keys() and all(is_close(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(is_close, new, old))
    if isinstance(old, float) and math.isnan(old):
        return math.isnan(new)
    if isinstance(old, float):
        return math.isclose(new, old, rel_tol=1e-4, abs_tol=1e-5)
    return new == old


def migrate_in(folder, package_root, *arguments):
    command = [
        sys.executable,
        "-m",
        "migrate",
        *arguments,
        f"--torch={NEWEST}",
        "--format",
        "json",
        ".",
    ]
    variables = environ | {"PYTHONPATH": str(package_root)}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def faults(chosen, folder, package_root=ROOT):
    """What is wrong with each witness, once the `migrate` under `package_root` has rewritten it."""
    (folder / ".git").mkdir(parents=True)
    files = []
    for witness in chosen:  # each in a project that was written for its release
        written_for = folder / witness.release
        written_for.mkdir(exist_ok=True)
        (written_for / "requirements.txt").write_text(f"torch=={witness.release}.*\n")
        files += write_programs([witness], written_for)
    migrate_in(folder, package_root, "fix", "--unsafe-fixes", "--trust-checkpoints")
    if any(witness.needs_a_run for witness in chosen):
        command = shlex.join([sys.executable, "-c", RUNS_THEM_ALL])
        migrate_in(folder, package_root, "repair", "--unsafe-fixes", "--run", command)
    left = migrate_in(folder, package_root, "check")["findings"]
    left = [finding for finding in left if finding["fix"] or finding["level"] != "note"]
    outcomes = run_programs(sys.executable, files)
    found = {}
    for witness, file in zip(chosen, files, strict=True):
        outcome = outcomes[witness.name]
        recorded = json.loads(witness.record.read_bytes())["result"]
        unfixed = [finding["message"] for finding in left if finding["path"].endswith(file.name)]
        if file.read_text() == witness.program or unfixed:
            found[witness.name] = f"is not rewritten: {unfixed}"
        elif "error" in outcome:
            found[witness.name] = f"raises {outcome['error']}\n{file.read_text()}"
        elif not is_close(outcome["result"], recorded):
            found[witness.name] = f"gives {outcome['result']}, not {recorded}\n{file.read_text()}"
    return found


@pytest.mark.parametrize("name", WITNESSES)
def test_a_witness_is_recorded(name):
    assert WITNESSES[name].is_recorded, "run scripts/record-witnesses"


def test_every_record_has_one_witness():
    assert sorted(path.stem for path in RECORDS.iterdir()) == sorted(w.name for w in witnesses())


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_has_a_witness(name):
    spelled = set()
    for witness in WITNESSES.values():
        for node in ast.walk(ast.parse(witness.program)):
            if isinstance(node, ast.Attribute):
                spelled.add(ast.unparse(node))
    assert spelled & set(RECIPES[name].names)


@pytest.mark.torch
@pytest.mark.parametrize("needs_a_run", [False, True])
def test_each_witness_gives_what_the_old_torch_gave(tmp_path, needs_a_run):
    chosen = [witness for witness in WITNESSES.values() if not witness.companions]
    chosen = [witness for witness in chosen if witness.needs_a_run == needs_a_run]
    assert faults(chosen, tmp_path / "project") == {}


@pytest.mark.torch
def test_each_witness_of_a_companion_gives_what_the_old_one_gave(tmp_path):
    chosen = [witness for witness in WITNESSES.values() if witness.companions]
    if not all(find_spec(package) for witness in chosen for package in witness.companions):
        pytest.skip("torchvision and torchaudio are not installed")
    assert faults(chosen, tmp_path / "project") == {}


@pytest.mark.torch
def test_a_recipe_that_is_wrong_on_purpose_fails(tmp_path):
    shutil.copytree(ROOT / "migrate", tmp_path / "migrate")
    file = tmp_path / "migrate" / "rules" / "recipes" / "linalg.py"
    file.write_text(file.read_text().replace("linalg.solve(A, input)", "linalg.solve(input, A)"))
    chosen = [WITNESSES["solve_swaps_its_arguments"], WITNESSES["qr_of_a_tall_matrix"]]
    found = faults(chosen, tmp_path / "project", tmp_path)
    assert list(found) == ["solve_swaps_its_arguments"]
    assert found["solve_swaps_its_arguments"].startswith("gives ")
