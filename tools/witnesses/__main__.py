"""The command behind scripts/record-witnesses: run witnesses on their old torch, and store that."""

import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from migrate.core.version import TorchVersion
from migrate.releases.companions.versions import version_beside
from migrate.releases.shards import MANIFEST
from tools.add_release.gather import install
from tools.witnesses.programs import RECORDS, Witness, run_programs, witnesses, write_programs


@click.command()
@click.option("--all", "again", is_flag=True, help="Record those that are up to date too.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
    help="Install each old torch in a subfolder of this, and use it again if it is there.",
)
def main(again: bool, keep: Path | None) -> None:
    """Record each new or changed witness on the torch release that it names.

    That torch is installed with pip, for the Python that the index names, which must be on PATH.
    """
    every = witnesses()
    for record in set(RECORDS.glob("*.json")) - {witness.record for witness in every}:
        record.unlink()
    wanted = [witness for witness in every if again or not witness.is_recorded]
    failures = 0
    for release in sorted({witness.release for witness in wanted}):
        with TemporaryDirectory(prefix="witnesses-") as scratch:
            python = _old_torch(release, keep or Path(scratch))
            chosen = [witness for witness in wanted if witness.release == release]
            for package in {package for witness in chosen for package in witness.companions}:
                _install_companion(python, package, release)
            failures += _record(chosen, python, Path(scratch))
    if failures:
        raise click.ClickException(f"{failures} of the witnesses raised, and are not recorded")


def _old_torch(release: str, folder: Path) -> Path:
    """Return a Python that has torch `release`, installed in `folder` unless it is there."""
    known = [entry for entry in MANIFEST["releases"] if entry["version"].startswith(f"{release}.")]
    if not known:
        raise click.ClickException(f"the index has no torch {release}")
    version: str = known[0]["version"]
    venv = folder / version
    finished = venv / "installed"
    if not finished.exists():
        python = f"python{known[0]['python']}"
        if not shutil.which(python):
            raise click.ClickException(f"torch {version} needs {python}, which is not on PATH")
        install(version, python, venv)
        finished.touch()
    return venv / "bin" / "python"


def _install_companion(python: Path, package: str, release: str) -> None:
    """Install the torchvision or torchaudio that goes with an old torch, beside it."""
    version = version_beside(package, TorchVersion.parse(release)).rpartition(".")[0]
    command = [str(python), "-m", "pip", "install", "--quiet"]
    # Without its dependencies, as it may pin another patch of torch.
    subprocess.run([*command, "--no-deps", f"{package}=={version}.*"], check=True)
    subprocess.run([*command, "pillow", "requests"], check=True)


def _record(chosen: list[Witness], python: Path, scratch: Path) -> int:
    """Store what the witnesses give under `python`, and return how many of them raised."""
    outcomes = run_programs(python, write_programs(chosen, scratch))
    failures = 0
    for witness in chosen:
        outcome = outcomes[witness.name]
        if "error" in outcome:
            click.echo(f"{witness.name} raised on torch {outcome['torch']}:\n{outcome['error']}")
            failures += 1
        else:
            witness.record.write_text(json.dumps({"digest": witness.digest, **outcome}) + "\n")
            click.echo(f"recorded {witness.name} on torch {outcome['torch']}")
    return failures


if __name__ == "__main__":
    main(prog_name="scripts/record-witnesses")
