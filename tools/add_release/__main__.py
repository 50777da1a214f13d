"""The command behind scripts/add-release: gather a release, build its facts, and store them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from migrate.releases import stable
from migrate.releases.shards import FOLDER, MANIFEST
from tools.add_release import stable_names
from tools.add_release.build import build_column
from tools.add_release.gather import UnusableBuild, gather
from tools.add_release.store import Store, minor


@click.command()
@click.argument("version")
@click.option("--python", help="The Python to install torch for. Default: as last time, or this.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path, resolve_path=True),
    help="Keep what was gathered in a subfolder of this, and use it again if it is there.",
)
def main(version: str, python: str | None, keep: Path | None) -> None:
    """Add torch VERSION to the index, and print what it breaks.

    2.17 means the patch that the index already has, or else the latest; 2.17.1 means that one.
    This needs x86-64 Linux, g++ and 10 GB of scratch space, but no GPU.
    """
    try:
        release = minor(version)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="VERSION") from None
    for known in MANIFEST["releases"]:
        if minor(known["version"]) == release:
            if version == str(release):  # no patch is named
                version = known["version"]
            python = python or f"python{known['python']}"
    with TemporaryDirectory(prefix="add-release-") as scratch:
        folder = (keep or Path(scratch)) / version
        if not (folder / "about.json").exists():
            _gather(version, python or sys.executable, folder)
        about = json.loads((folder / "about.json").read_bytes())
        column = build_column(folder)
        store = Store(FOLDER)
        store.put(about, column)
        store.write()
        stable_names.record(stable.TABLE, release, folder / "headers" / "linux")
    # Another process prints the list, as this one has the old index loaded.
    breaks = [sys.executable, "-m", "tools.add_release.breaks", str(release)]
    sys.exit(subprocess.run(breaks).returncode)


def _gather(version: str, python: str, folder: Path) -> None:
    """Gather a release in `folder`, and turn a failure into a message."""
    if not shutil.which(python):
        raise click.ClickException(f"there is no {python}; name another with --python")
    try:
        gather(version, python, folder)
    except (subprocess.CalledProcessError, UnusableBuild) as error:
        raise click.ClickException(f"the index is unchanged: {error}") from None


if __name__ == "__main__":
    main(prog_name="scripts/add-release")
