"""Installs one release, imports it, and keeps what the rest of the builder reads.

The result is a *gathered folder*, which holds:

    about.json          the exact version, its Python, and the platforms of the headers
    torch/              the sources and stubs
    foreign/            the other packages' files that torch's functions are wrapped in
    headers/<platform>/ each wheel's include tree
    objects.json        the output of in_torch/objects.py
    natives.json        the output of in_torch/natives.py
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.add_release.sources import module_files
from tools.add_release.store import minor

IN_TORCH = Path(__file__).parent / "in_torch"

_HEADER_SUFFIXES = (".h", ".hpp", ".cuh", ".inl", ".inc", ".cpp", ".cu", ".hh", ".def")
_WHEEL_TAGS = {
    "macos": ["macosx_14_0_arm64", "macosx_10_15_x86_64"],
    "windows": ["win_amd64"],
}
# Importing these runs a program, or changes torch's global state. They are only read.
_NOT_IMPORTED = ("torch.testing._internal.", "torch.utils.benchmark.examples.")


class UnusableBuild(Exception):
    pass


def gather(version: str, python: str, folder: Path) -> None:
    """Fill `folder` for torch `version`. A version such as 2.4 means its latest patch."""
    with TemporaryDirectory(prefix="add-release-") as name:
        scratch = Path(name)
        installed = install(version, python, scratch / "venv")
        exact = _output(installed, "import torch; print(torch.__version__)").partition("+")[0]
        if _output(installed, "import torch; print(torch.version.cuda)") == "None":
            raise UnusableBuild(f"pip chose a build without CUDA; name the patch, as in {exact}")
        package = Path(_output(installed, "import torch; print(torch.__path__[0])"))
        python_version = _output(installed, "import sys; print(*sys.version_info[:2], sep='.')")

        shutil.rmtree(folder, ignore_errors=True)
        _copy_files(package, folder / "torch", (".py", ".pyi"))
        look_inside(installed, package, folder)

        _copy_headers(package, folder / "headers" / "linux")
        platforms = ["linux"]
        for platform, tags in _WHEEL_TAGS.items():
            if wheel := _download_wheel(exact, python_version, tags, scratch / platform):
                _copy_headers(_unpack_headers(wheel), folder / "headers" / platform)
                platforms.append(platform)
    about = {"version": exact, "python": python_version, "platforms": platforms}
    (folder / "about.json").write_text(json.dumps(about))


def look_inside(python: Path, package: Path, folder: Path) -> None:
    """Run the scripts of `in_torch` under `python`, whose torch is in `package`."""
    wanted = [
        module
        for module, path in module_files(package).items()
        if not module.startswith(_NOT_IMPORTED) and path.stem != "__main__"
    ]
    with TemporaryDirectory(prefix="add-release-") as name:
        # torch reads hundreds of variables, and some modules write files as they load.
        environment = {"HOME": name, "TMPDIR": name, "PATH": os.defpath, "PYTHONHASHSEED": "0"}
        environment["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # or an import forks a pool
        Path(name, "modules.json").write_text(json.dumps(wanted))

        def run(script: str, arguments: list[Path], variables: dict[str, str]) -> None:
            command: list[str | Path] = [python, "-B", IN_TORCH / script, *arguments]
            subprocess.run(command, cwd=name, env=variables, stdout=sys.stderr, check=True)

        with_spy = environment | {"LD_PRELOAD": str(build_spy(Path(name)))}
        run("objects.py", [Path("modules.json"), folder / "objects.json"], with_spy)
        run("natives.py", [folder / "natives.json"], environment)
    _check_the_spy(folder)
    detach_from_install(package, folder)


def build_spy(folder: Path) -> Path:
    """Compile in_torch/parser_spy.cpp into `folder`, and return the library."""
    library = folder / "parser_spy.so"
    source = IN_TORCH / "parser_spy.cpp"
    subprocess.run(["g++", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return library


def _check_the_spy(folder: Path) -> None:
    """Raise if no operator showed its parser, which would leave all their signatures unknown."""
    objects = json.loads((folder / "objects.json").read_text())["objects"]
    if not any(description.get("parsers") for description in objects):
        raise UnusableBuild("parser_spy.cpp lacks this release's constructor of PythonArgParser")


def detach_from_install(package: Path, folder: Path) -> None:
    """Make `objects.json` usable once the installed `package` is gone.

    Each function's file becomes relative to `folder`, and those that are not torch's are copied in.
    The package's binaries and subfolders are listed too, as they can be imported.
    """
    dump = json.loads((folder / "objects.json").read_text())
    (folder / "foreign").mkdir(exist_ok=True)
    for description in dump["objects"]:
        path = Path(description.pop("file", ""))
        if path.is_relative_to(package):
            description["file"] = path.relative_to(package.parent).as_posix()
        elif path.is_absolute() and path.is_file():
            description["file"] = f"foreign/{path.parent.name}.{path.name}"
            if not (folder / description["file"]).exists():
                shutil.copy(path, folder / description["file"])
    dump["binaries"] = sorted(path.name.partition(".")[0] for path in package.glob("*.so"))
    dump["folders"] = sorted(path.name for path in package.iterdir() if path.is_dir())
    (folder / "objects.json").write_text(json.dumps(dump))


def install(version: str, python: str, venv: Path) -> Path:
    """Install torch in the new environment `venv`, and return that environment's Python."""
    subprocess.run([python, "-m", "venv", venv], check=True)
    is_minor = version.count(".") == 1
    # `===` leaves out local builds, such as +cpu.
    requirement = f"torch=={version}.*" if is_minor else f"torch==={version}"
    numpy = "numpy<2" if minor(version) < (2, 3) else "numpy"
    # Parts of torch import these without declaring them.
    others = [numpy, "packaging", "pyyaml", "setuptools", "six"]
    pip = [str(venv / "bin" / "python"), "-m", "pip", "install", "--quiet", "--no-cache-dir"]
    subprocess.run([*pip, "--no-compile", requirement, *others], stdout=sys.stderr, check=True)
    return venv / "bin" / "python"


def _download_wheel(version: str, python: str, tags: list[str], folder: Path) -> Path | None:
    """Download torch's wheel for another platform into `folder`. None if pip finds no such one."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-cache-dir", "--no-deps"]
    command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
    command += [f"--platform={tag}" for tag in tags]
    done = subprocess.run([*command, f"torch=={version}"], capture_output=True, text=True)
    if "No matching distribution" in done.stderr:
        return None
    done.check_returncode()
    [wheel] = folder.glob("*.whl")
    return wheel


def _unpack_headers(wheel: Path) -> Path:
    """Unpack a wheel's headers beside it, and return the torch package that holds them."""
    unpacked = wheel.parent / "unpacked"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(unpacked, [name for name in archive.namelist() if "/include/" in name])
    return unpacked / "torch"


def _copy_headers(package: Path, target: Path) -> None:
    for root in (package / "include", package / "lib" / "include"):  # the second is 1.0's
        _copy_files(root, target, _HEADER_SUFFIXES)


def _copy_files(source: Path, target: Path, suffixes: tuple[str, ...]) -> None:
    """Copy the files under `source` that have one of `suffixes`, keeping their folders."""
    for path in source.rglob("*"):
        if path.suffix in suffixes and path.is_file():
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _output(python: Path, program: str) -> str:
    """Run `program` under `python`, and return what it prints."""
    done = subprocess.run([python, "-I", "-c", program], stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()
