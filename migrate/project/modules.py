"""What a Python file's project says about it: its dotted name, and who imports from it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from migrate.core.settings import Modules
from migrate.project.files import has_file, may_have, read_if_possible, upwards
from migrate.project.index import files_by_name, index_root

_SOURCE_FOLDERS = ("", "src", "python", "lib")


def modules_of(path: Path, on_compat: Callable[[Path], None] = lambda module: None) -> Modules:
    """`on_compat` hears of each compatibility module that a rule looks into."""

    def compat_ops(module: str) -> frozenset[str]:
        from migrate.py.compat_module import is_compat, ops_in

        found = module_path(path.parent, module)
        if found is None or not is_compat(text := read_if_possible(found)):
            return frozenset()
        on_compat(found)
        return ops_in(text)

    return Modules(
        partial(_dotted_name, path),
        partial(_is_taken, path),
        compat_ops,
        partial(_is_imported_by, path),
    )


@cache
def is_in_torch(folder: Path) -> bool:
    """In the package itself, or anywhere in a checkout of PyTorch."""
    parts = ("aten/src/ATen", "torch/__init__.py")
    if may_have(folder, "aten") and all(os.path.exists(folder / each) for each in parts):
        return True
    return _package_of(folder)[:1] == ("torch",) or any(map(is_in_torch, upwards(folder)[1:2]))


def module_path(folder: Path, module: str) -> Path | None:
    """Where the file of `module` is or belongs, seen from a file in `folder`."""
    *package, last = module.lstrip(".").split(".")
    if level := len(module) - len(module.lstrip(".")):
        bases = [folder, *folder.parents][level - 1 : level]
    else:
        bases = [above / source for above in upwards(folder) for source in _SOURCE_FOLDERS]
    paths = [base.joinpath(*package, f"{last}.py") for base in bases]
    if not package and not level:  # a module without a package goes beside the project's packages
        home = index_root(folder) or folder
        home = home / "src" if folder.is_relative_to(home / "src") else home
        return next(filter(os.path.isfile, paths), home / f"{last}.py")
    for marker in (f"{last}.py", "__init__.py", os.curdir):
        if found := [each for each in paths if os.path.exists(each.parent / marker)]:
            return found[0]
    return None


def users_of(path: Path, changed: Mapping[Path, bytes]) -> list[Path]:
    """The files that seem to import the module at `path`, once `changed` is written."""
    stem = re.escape(path.stem.encode())
    use = re.compile(rb"(?:import|from)\s(?:[\w., ]*|[\w. ]*\([^)]*)\b%s\b" % stem)
    texts = ((each, changed.get(each) or read_if_possible(each)) for each in _other_modules(path))
    return [each for each, text in texts if path.stem.encode() in text and use.search(text)]


def _dotted_name(path: Path) -> str:
    return ".".join([*_package_of(path.parent), *([path.stem] if path.stem != "__init__" else [])])


@cache
def _package_of(folder: Path) -> tuple[str, ...]:
    if folder.parent == folder:
        return ()
    above = _package_of(folder.parent)
    return (*above, folder.name) if above or has_file(folder, "__init__.py") else ()


def _is_taken(path: Path, name: str) -> bool:
    """By text alone: a wrong match only keeps a name bound."""
    if path.stem == "__init__" and path.with_name(f"{name}.py").is_file():
        return False  # a submodule is importable whatever its package binds
    stem = re.escape((path.parent.name if path.stem == "__init__" else path.stem).encode())
    word = re.escape(name.encode())
    star = rb"|\*" if name[0] != "_" else b""
    importing = rb"\b%s\s+import\s+(?:(?:\([^)]*?|(?:\\\r?\n|[^\n])*?)\b%s\b%s)" % (
        stem,
        word,
        star,
    )
    for text in _texts_with(path, name.encode()):
        owners = b"|".join([stem, *re.findall(rb"\b%s\s+as\s+(\w+)" % stem, text)])
        reading = rb"""\b(?:%s)(?:\.|,\s*["'])%s\b""" % (owners, word)
        if re.search(importing, text) or re.search(reading, text):
            return True
    return False


def _is_imported_by(path: Path, package: str) -> bool:
    """Whether a file of that package imports the package, or the lone module, that `path` is in."""
    top = _dotted_name(path).partition(".")[0].encode()
    importing = re.compile(rb"(?m)^\s*(?:from|import)\s+%s\b" % re.escape(top))
    inside = (each for each in _other_modules(path) if _package_of(each.parent)[:1] == (package,))
    return any(importing.search(_remembered(each)) for each in inside)


def _texts_with(path: Path, word: bytes) -> Iterator[bytes]:
    return (text for each in _other_modules(path) if word in (text := _remembered(each)))


@cache
def _remembered(path: Path) -> bytes:
    return read_if_possible(path) if path.suffix == ".py" else b""


def _other_modules(path: Path) -> list[Path]:
    return [each for each in _python_files(index_root(path.parent) or path.parent) if each != path]


@cache
def _python_files(root: Path) -> list[Path]:
    named = files_by_name(root).items()
    return sorted(
        Path(e) for name, paths in named if name.endswith((".py", ".ipynb")) for e in paths
    )
