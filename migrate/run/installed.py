"""`migrate range --installed`: on which releases each installed package that needs torch imports.

It follows what `import package` would load, through other packages too. Nothing is run.
"""

import mmap
import re
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from migrate.core.file_names import is_example_file, is_test_file
from migrate.core.importability import Importability, Obstacle
from migrate.core.version import TorchVersion
from migrate.project.context import Context
from migrate.project.files import read_if_possible
from migrate.project.installed import Installed, installed_in
from migrate.project.project import Project, remembered
from migrate.py.api.importing import Break, Import, steps_of_import
from migrate.py.model.graph.store import parse_module
from migrate.releases.sets import EVERY, NONE, Releases

_IMPORTS_TORCH = re.compile(rb"(?m)^(?:import|from)[ \t]+torch\b")  # outside any function or `try`
_BINARY_SUFFIXES = (".so", ".pyd", ".dylib", ".dll")
# C++ names of torch, as gcc and MSVC spell them. A build for the stable ABI has none.
_UNSTABLE_SYMBOLS = (b"3c1010TensorImpl", b"_ZN2at4_ops", b"_ZN5torch7Library", b"TensorImpl@c10@@")
_SOME_PATCHES = range(4)

Obstacles = dict[TorchVersion, Obstacle]
_Step = tuple[PurePosixPath, Import | Break]  # with the file that has it
# Passes packages through, given how many there are, and may draw a bar for them.
Progress = Callable[[Iterable[Installed], int], Iterable[Installed]]


def importability_in(folders: list[Path], progress: Progress) -> list[Importability]:
    """Judge each package in these site-packages that needs torch."""
    project = Project()
    packages = [package for folder in folders for package in installed_in(project, folder)]
    suspects = _suspects(packages)
    walk = _ImportWalk(project, suspects, _installed_torch(packages))

    judged = []
    for package in progress(suspects, len(suspects)):
        obstacles, imports_torch = walk.follow(package)
        requirement = _requirement_on_torch(package)
        if not (imports_torch or requirement):
            continue
        judged.append(
            Importability(
                package.name,
                package.version,
                obstacles,
                requirement=f"torch{requirement.specifier}" if requirement else "",
                refused=_refused_by(requirement) if requirement else NONE,
                editable_source=package.editable_source,
            )
        )
    return judged


def _installed_torch(packages: list[Installed]) -> TorchVersion | None:
    for package in packages:
        if package.name != "torch":
            continue
        if release := re.match(r"\d+\.\d+", package.version):
            return TorchVersion.parse(release[0])
    return None


def _suspects(packages: list[Installed]) -> list[Installed]:
    """Return the packages that import or require torch, and those that require one of them."""
    others = [package for package in packages if package.name != "torch"]
    names = {"torch"}
    for package in others:
        sources = [package.folder / file for file in package.files if file.suffix == ".py"]
        if any(_mentions_torch(source) for source in sources):
            names.add(canonicalize_name(package.name))

    users: dict[str, list[str]] = {}
    for package in others:
        for requirement in _requirements(package):
            required = canonicalize_name(requirement.name)
            users.setdefault(required, []).append(canonicalize_name(package.name))
    pending = list(names)
    while pending:
        for user in users.pop(pending.pop(), []):
            names.add(user)
            pending.append(user)
    return [package for package in others if canonicalize_name(package.name) in names]


def _mentions_torch(source: Path) -> bool:
    text = read_if_possible(source)
    return b"torch" in text and _IMPORTS_TORCH.search(text) is not None


def _requirements(package: Installed) -> list[Requirement]:
    """Return what a package always requires, which leaves out its extras."""
    requirements = []
    for text in package.requirements:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue
        if "extra" not in str(requirement.marker):
            requirements.append(requirement)
    return requirements


def _requirement_on_torch(package: Installed) -> Requirement | None:
    for requirement in _requirements(package):
        if requirement.name.lower() == "torch":
            return requirement
    return None


def _refused_by(requirement: Requirement) -> Releases:
    """Return the releases of which no patch meets a requirement."""
    refused = set()
    # `torch==2.3.1+cu121` means that release too.
    specifier = Requirement(re.sub(r"\+\w+", "", f"torch{requirement.specifier}")).specifier
    for release in EVERY:
        if not any(f"{release}.{patch}" in specifier for patch in _SOME_PATCHES):
            refused.add(release)
    return frozenset(refused)


def _binary_tied_to_torch(package: Installed) -> PurePosixPath | None:
    """Return a library of the package that is linked to torch's C++, which each release changes."""
    for file in package.files:
        if file.suffix not in _BINARY_SUFFIXES:
            continue
        try:
            with (
                (package.folder / file).open("rb") as binary,
                mmap.mmap(binary.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                if any(data.find(symbol) >= 0 for symbol in _UNSTABLE_SYMBOLS):
                    return file
        except (OSError, ValueError):  # it is missing, or empty
            continue
    return None


class _ImportWalk:
    """Follows imports through the modules of some packages."""

    def __init__(
        self, project: Project, packages: list[Installed], torch: TorchVersion | None
    ) -> None:
        self._project = project
        self._modules: dict[str, tuple[Path, PurePosixPath]] = {}  # a folder, and a file in it
        for package in packages:
            for file in package.files:
                if file.suffix == ".py":
                    self._modules.setdefault(_module_name(file), (package.folder, file))

        self._compiled: dict[str, _Step] = {}  # by the top module that is taken to load it
        for package in packages:
            if torch is None:
                break
            if binary := _binary_tied_to_torch(package):
                what = f"code that is compiled for torch {torch}"
                failure = Break(0, what, EVERY - {torch}, is_import_error=True)
                self._compiled.update(dict.fromkeys(_top_modules(package), (binary, failure)))

    def follow(self, package: Installed) -> tuple[Obstacles, bool]:
        """Return what first fails in a package's import on each release, and if it gets torch."""
        obstacles: Obstacles = {}
        imports_torch = False
        visited: dict[tuple[str, bool], Releases] = {}
        start = Import(0, _top_modules(package), EVERY, is_optional=False)
        pending: list[_Step] = [(PurePosixPath(), start)]
        while pending:
            file, step = pending.pop()
            if isinstance(step, Break):
                for release in step.releases:
                    obstacles.setdefault(release, Obstacle(step.what, Path(file), step.line))
                continue
            if "torch" in step.modules and not step.is_optional:
                imports_torch = True
            for module in reversed(step.modules):
                key = (module, step.is_optional)
                fresh = step.releases - visited.get(key, NONE)
                if fresh and module in self._modules:
                    visited[key] = visited.get(key, NONE) | fresh
                    pending += reversed(self._steps(module, fresh, is_optional=step.is_optional))
        return obstacles, imports_torch or bool(obstacles)

    def _steps(self, module: str, releases: Releases, *, is_optional: bool) -> list[_Step]:
        """Return a module's steps, as they are for an import that only `releases` make."""
        folder, source = self._modules[module]
        own_steps = [(source, step) for step in _steps_in(self._project, folder / source)]
        if module in self._compiled:
            own_steps.append(self._compiled[module])
        steps: list[_Step] = []
        for file, step in own_steps:
            step = step._replace(releases=step.releases & releases)
            if isinstance(step, Import):
                steps.append((file, step._replace(is_optional=step.is_optional or is_optional)))
            elif not (is_optional and step.is_import_error):
                steps.append((file, step))
        return steps


@remembered
def _steps_in(project: Project, path: Path) -> list[Import | Break]:
    unit = parse_module(read_if_possible(path), Context(path, project=project))
    if unit is None:
        return []
    try:
        return steps_of_import(unit)
    finally:
        unit.release()


def _module_name(file: PurePosixPath) -> str:
    return ".".join(file.with_suffix("").parts).removesuffix(".__init__")


def _top_modules(package: Installed) -> list[str]:
    """Return what a user imports of a package: its modules that lie in no other of them."""
    modules = set()
    for file in package.files:
        if file.suffix == ".py" and not is_test_file(file) and not is_example_file(file):
            modules.add(_module_name(file))
    packages = {_module_name(file) for file in package.files if file.name == "__init__.py"}
    tops = []
    for module in sorted(modules):
        parts = module.split(".")
        parents = {".".join(parts[:length]) for length in range(1, len(parts))}
        is_importable = all(part.isidentifier() for part in parts)  # unlike `../../bin/tool.py`
        is_whole = module in packages or len(parts) == 1  # and no loose file of a namespace
        if is_importable and is_whole and parents.isdisjoint(packages):
            tops.append(module)
    return tops
