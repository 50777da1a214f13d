"""The command behind scripts/read-companions: write rules/tables/companion-changes.toml anew."""

import json
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from migrate.core.catalogue import RULES_FOLDER
from migrate.releases.companions.versions import COMPANIONS, pairings
from tools.companions import changes
from tools.companions.sources import Sources

_TABLE = RULES_FOLDER / "tables" / "companion-changes.toml"
_HEAD = """\
# What torchvision and torchaudio have lost. scripts/read-companions writes this from their wheels.
#
# names      The first release without each name. A row covers the names below it too.
# keywords   The first release in which a function refuses each keyword.
# weights    What `pretrained=True` and its kin stand for; empty if no one name says it.
# addresses  What the removed `model_urls` and their kin held.
"""
_PLATFORMS = ("manylinux1_x86_64", "manylinux2014_x86_64", "manylinux_2_28_x86_64")


@click.command()
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Unpack each release in a subfolder of this, and use it again if it is there.",
)
def main(keep: Path | None) -> None:
    """Read the last patch of each release that rules/tables/companions.toml lists."""
    parts = [_HEAD]
    with TemporaryDirectory(prefix="companions-") as scratch:
        for package in COMPANIONS:
            versions = [".".join(map(str, pairing.since[:2])) for pairing in pairings(package)]
            releases = []
            for version in dict.fromkeys(versions):
                sources = Sources(_unpacked(package, version, keep or Path(scratch)), package)
                releases.append(changes.Release(version, sources, sources.names()))
            parts.append(_section(package, "names", changes.removed_names(releases)))
            parts.append(_section(package, "keywords", changes.removed_keywords(releases)))
            parts.append(_section(package, "weights", changes.legacy_weights(releases[-1])))
            parts.append(_section(package, "addresses", changes.addresses(releases)))
    _TABLE.write_text("\n".join(parts), encoding="utf-8")


def _unpacked(package: str, version: str, home: Path) -> Path:
    """Return a folder with the Python sources of the last patch of a release."""
    folder = home / f"{package}-{version}"
    if folder.exists():
        return folder
    for python in ("3.11", "3.7"):
        with TemporaryDirectory(prefix="wheel-") as downloads:
            command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={downloads}"]
            command += [f"--platform={platform}" for platform in _PLATFORMS]
            subprocess.run([*command, f"{package}=={version}.*"], capture_output=True)
            for wheel in Path(downloads).glob("*.whl"):
                with zipfile.ZipFile(wheel) as archive:
                    sources = [name for name in archive.namelist() if name.endswith(".py")]
                    archive.extractall(folder, sources)
                return folder
    raise click.ClickException(f"pip finds no wheel of {package} {version}")


def _section(package: str, title: str, rows: Mapping[str, str | Mapping[str, str]]) -> str:
    lines = [f"[{package}.{title}]"]
    for name, value in sorted(rows.items()):
        if isinstance(value, str):
            text = json.dumps(value)
        else:
            cells = [f"{json.dumps(key)} = {json.dumps(item)}" for key, item in value.items()]
            text = "{ " + ", ".join(cells) + " }"
        lines.append(f"{json.dumps(name.partition('.')[2])} = {text}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    main(prog_name="scripts/read-companions")
