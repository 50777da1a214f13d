"""The builder, on a small package that plays torch's tricks."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from click.testing import CliRunner

from migrate.core.version import TorchVersion
from migrate.releases import shards
from migrate.releases.facts import HEADERS, ITSELF, MACROS, Fact, Kind
from migrate.releases.signature_text import parse_signatures
from tools.add_release import gather
from tools.add_release.__main__ import main
from tools.add_release.breaks import break_list, made_keyword_only, made_required, moved_parameters
from tools.add_release.build import build_column
from tools.add_release.column import Column
from tools.add_release.sources import module_files
from tools.add_release.store import Store

PACKAGE = {
    "__init__.py": """
        import functools, sys, types, typing, warnings
        _C = sys.modules["torch._C"] = types.ModuleType("torch._C")
        _C._VariableFunctions = object()
        from torch._impl import Net, helper
        from torch.platform import *
        if typing.TYPE_CHECKING:
            for_checkers = 1
        deleted = 1
        del deleted

        def __getattr__(name):
            if name == "lazy":
                warnings.warn("lazy is deprecated")
                return 1
            raise AttributeError(name)

        def start():
            global started
            started = Net.registry = _C._other_build()

        def passes_on(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper

        def consumes(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                kwargs.pop("extra", None)
                return function(*args, **kwargs)
            return wrapper

        @passes_on
        def clear(first, /, size, *, out=None): ...

        @consumes
        def murky(size): ...

        def reorders(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(0, *args, **kwargs)
            return wrapper

        @reorders
        def shifted(hidden, size): ...

        HOME = "/home/builder"
        PROTOCOL = 2

        def defaults(a=(0.9, -1), b="mean", c=PROTOCOL, d=HOME, e=len(HOME), f="two words"): ...

        def split(x) -> "tuple[Tensor, Tensor]": ...

        def relu(x):
            # type: (Tensor) -> Tensor
            ...

        def old(x):
            warnings.warn("use new", FutureWarning)

        def sometimes(x):
            if x:
                return
            warnings.warn("use new", FutureWarning)

        def eig(x):
            from ._impl import removed
            return removed(x)
    """,
    "_impl.py": """
        class Meta(type):
            WORLD = None
        class Base(metaclass=Meta):
            def __init__(self, width):
                self.weight = width
        class Net(Base):
            def run(this, x):
                setattr(this, "cache", x)
                x.other = this.weight + this.given
                def inner(this):
                    this.not_ours = 1
            @staticmethod
            def make(x):
                x.not_ours = 1
            @classmethod
            def load(cls, path): ...
        class Bare(dict): ...
        class Empty: ...
        def helper(): ...
        def removed(x):
            raise RuntimeError("this is now removed")
    """,
    "platform.py": """
        import sys
        if sys.platform == "elsewhere":
            foreign = 1
    """,
    "board.py": """
        import not_installed
        from torch._impl import helper
        class Writer:
            def __init__(self, folder, *, flush=10): ...
            @staticmethod
            def make(folder): ...
            @not_installed.decorate
            def add(self, tag): ...
    """,
    "ffi.py": "raise ImportError('gone')",
    "_C/__init__.pyi": "def _declared(): ...",
}
HEADER = """
    #define C10_KEPT 1
    #define C10_LOCAL 1
    #undef C10_LOCAL
    #define MAX 1
    // C10_IN_A_COMMENT
    #ifdef TORCH_FLAG
    #endif
"""


@pytest.fixture(scope="module")
def column(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gathered")
    files = {f"torch/{name}": text for name, text in PACKAGE.items()}
    files["headers/linux/torch/csrc/api/include/torch/nn.h"] = HEADER
    files["headers/macos/fmt/core.h"] = "#define C10_NOT_OURS 1"
    files["modules.json"] = json.dumps([f"torch.{name}" for name in ("board", "ffi")])
    files["natives.json"] = json.dumps(
        {"tensor_properties": {}, "schemas": {}, "numpy_keywords": {}, "deprecated": []}
    )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    assert len(module_files(folder / "torch")) == 5
    command = [sys.executable, gather.IN_TORCH / "objects.py", "modules.json", "objects.json"]
    subprocess.run(command, cwd=folder, env={"PYTHONPATH": str(folder)}, check=True)
    gather.detach_from_install(folder / "torch", folder)
    return build_column(folder)


@pytest.mark.parametrize(
    ("owner", "member", "facts"),
    [
        ("torch", "Net", ["see torch._impl"]),
        ("torch._impl", "Net", ["class width", "twin torch.Net"]),
        ("torch._impl:Net", ITSELF, ["bases torch._impl:Base torch._impl:Meta", "closed"]),
        ("torch._impl:Base", "weight", []),
        ("torch._impl:Net", "registry", ["maybe"]),
        ("torch", "for_checkers", []),
        ("torch", "deleted", []),
        ("torch", "lazy", ["loud", "value"]),
        ("torch", "started", ["maybe"]),
        ("torch", "foreign", ["maybe"]),
        ("torch._C", ITSELF, ["extensible"]),
        ("torch._C", "_other_build", ["maybe"]),
        ("torch._C", "_declared", ["maybe"]),
        ("torch", "clear", ["def out size"]),
        ("torch", "murky", ["def **"]),
        ("torch", "old", ["def x", "warns"]),
        ("torch", "sometimes", ["def x"]),
        ("torch", "eig", ["def x", "stub"]),
        ("torch", "board", ["import"]),
        ("torch.board", "Writer", ["class flush folder"]),
        ("torch.board", "helper", ["see torch._impl helper"]),
        ("torch.board:Writer", ITSELF, []),
        ("torch", "ffi", []),
        ("torch", "shifted", ["def hidden size"]),
        ("~torch", "clear", ["takes (first; /; size; *; out=None)"]),
        ("~torch", "murky", []),
        ("~torch", "shifted", []),
        ("~torch", "defaults", ["takes (a=(0.9, -1); b='mean'; c=2; d=...; e=...; f=...)"]),
        ("~torch", "split", ["gives tuple 2", "takes (x) tuple 2"]),
        ("~torch", "relu", ["gives tensor", "takes (x) tensor"]),
        ("~torch._impl", "Net", ["mro torch._impl.Base", "takes (width)"]),
        ("~torch._impl", "Bare", ["mro builtins.dict"]),
        ("~torch._impl", "Empty", ["mro", "takes ()"]),
        ("~torch._impl:Base", "weight", ["sets"]),
        ("~torch._impl:Net", ITSELF, ["closed"]),
        ("~torch._impl:Net", "cache", ["sets"]),
        ("~torch._impl:Net", "given", ["maybe"]),
        ("~torch._impl:Net", "weight", []),
        ("~torch._impl:Net", "other", []),
        ("~torch._impl:Net", "not_ours", []),
        ("~torch._impl:Net", "run", ["binds instance", "takes (this; x)"]),
        ("~torch._impl:Net", "make", ["binds static", "takes (x)"]),
        ("~torch._impl:Net", "load", ["binds class", "takes (cls; path)"]),
        ("~torch.board", "Writer", ["takes (folder; *; flush=10)"]),
        ("~torch.board:Writer", "make", ["binds static", "takes (folder)"]),
        ("~torch.board:Writer", "add", []),
        ("torch.board:Writer", "add", ["def ** tag"]),
        (HEADERS, "torch/nn.h", ["value"]),
        (HEADERS, "fmt/core.h", []),
        (MACROS, "C10_KEPT", ["value"]),
        (MACROS, "C10_LOCAL", ["maybe"]),
        (MACROS, "TORCH_FLAG", ["maybe"]),
        (MACROS, "C10_IN_A_COMMENT", []),
        (MACROS, "C10_NOT_OURS", []),
        (MACROS, "MAX", []),
    ],
)
def test_facts(column, owner, member, facts):
    assert sorted(" ".join(fact).strip() for fact in column.facts(owner, member)) == facts


def write(folder, *releases):
    """The files of an index that the releases were added to, one run for each."""
    folder.mkdir()
    (folder / "manifest.json").write_text('{"releases": [], "shards": []}')
    for version, column in releases:
        store = Store(folder)
        store.put({"version": version}, column)
        store.write()
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_bytes_depend_only_on_the_columns(column, tmp_path):
    small = Column()
    small.add("torch", "only_here", Kind.VALUE)
    old, middle, new = ("1.13.1", column), ("2.9.0", small), ("2.10.0", column)

    in_order = write(tmp_path / "a", old, middle, new)

    assert write(tmp_path / "b", new, ("2.9.1", column), old, middle, new) == in_order
    masks = Store(tmp_path / "a").masks
    assert masks["torch", "only_here", Fact(Kind.VALUE)] == 0b010
    assert masks["torch", "board", Fact(Kind.IMPORT)] == 0b101


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["next"], "not a torch version"), (["2.4", "--python", "no-python"], "there is no no-py")],
)
def test_bad_arguments_change_nothing(arguments, message):
    manifest = (shards.FOLDER / "manifest.json").read_bytes()
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code != 0
    assert message in result.output
    assert (shards.FOLDER / "manifest.json").read_bytes() == manifest


def test_break_list():
    breaks = break_list(TorchVersion(2, 4))
    assert "torch.distributed.pipeline" in breaks["Gone"]
    assert "torch.distributed.pipeline.sync" not in breaks["Gone"]
    assert "torch.cuda.amp.autocast" in breaks["Newly deprecated"]
    assert "torch.nested.as_nested_tensor(tensor_list=)" in breaks["Keywords gone"]


def test_break_list_names_changed_parameters():
    breaks = break_list(TorchVersion(1, 7))
    assert "torch.optim.lr_scheduler.ReduceLROnPlateau(verbose)" in breaks["Parameters moved"]
    breaks = break_list(TorchVersion(1, 10))
    assert "torch.autograd.gradcheck.gradcheck(eps)" in breaks["Parameters now keyword-only"]
    breaks = break_list(TorchVersion(1, 11))
    assert "torch.linspace(steps)" in breaks["Parameters now required"]


@pytest.mark.parametrize(
    ("old", "new", "moved", "keyword_only", "required"),
    [
        ("(a; b=1)", "(a; new=0; b=1)", ["b"], [], []),
        ("(a; b=1)", "(a; *; b=1)", [], ["b"], []),
        ("(a; b=1)", "(a; b)", [], [], ["b"]),
        ("(a)", "(a; b)", [], [], ["b"]),
        ("(a; b=1)", "(renamed; b=1)", [], [], []),
        ("(*args; **kwargs)", "(a; b)", [], [], []),
        ("(a; b)", "(a; new; b) | (a; b)", [], [], []),
        ("(a) | (a; b)", "(a; b)", [], [], ["b"]),
    ],
)
def test_changed_parameters(old, new, moved, keyword_only, required):
    overloads = parse_signatures(old), parse_signatures(new)
    assert moved_parameters(*overloads) == moved
    assert made_keyword_only(*overloads) == keyword_only
    assert made_required(*overloads) == required
