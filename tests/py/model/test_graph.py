"""The project graph: names across modules, who mentions them, and what a summary may skip."""

import random
from pathlib import Path

import pytest

from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.model.graph import store
from migrate.py.model.graph.summary import Role, Summary
from migrate.py.model.unit import PyUnit
from tests.support import lines, notebook


def modules_of(project, name, files):
    project.write(
        {path: text if isinstance(text, bytes) else lines(text) for path, text in files.items()}
    )
    path = project.root / name
    return PyUnit(path.read_bytes(), Context(path, project=Project())).modules


def mentions(text):
    unit = PyUnit(lines(text).encode(), Context(Path("a.py")))
    return {
        (found.name, found.role) for found in unit.summary.mentions if found.role != Role.IMPORT
    }


@pytest.mark.parametrize(
    ("text", "name", "role"),
    [
        ("torch.a.b(x)", "torch.a.b", Role.CALL),
        ("@torch.a|def f(): pass", "torch.a", Role.CALL),
        ("def f(x: list[torch.A]): pass", "torch.A", Role.ANNOTATION),
        ("class B(torch.A): pass", "torch.A", Role.BASE),
        ("hasattr(torch, 'a')", "torch.a", Role.PROBE),
        ("'a' in dir(torch)", "torch.a", Role.PROBE),
        ("y = torch.a is not None", "torch.a", Role.PROBE),
        ("print([torch.a])", "torch.a", Role.VALUE),
        ("getattr(torch, 'a').b()", "torch.a.b", Role.CALL),
        ("getattr(torch, name)()", "torch.*", Role.CALL),
        ("torch.a, _ = 1, 2", "torch.a", Role.STORE),
        ("for torch.a in xs: pass", "torch.a", Role.STORE),
        ("torch.a += 1", "torch.a", Role.STORE),
        ("torch.__dict__['a'] = 1", "torch.a", Role.STORE),
        ("vars(torch)[name] = 1", "torch.*", Role.STORE),
        ("for n in ['a']:|    setattr(torch, f'_{n}', 1)", "torch._a", Role.STORE),
        ("del torch.a", "torch.a", Role.DELETE),
        ("wrap(torch, ['a'])", "torch.a", Role.UNKNOWN),
        ("target = 'torch.a'", "torch.a", Role.STRING),
    ],
)
def test_a_mention_has_its_role(text, name, role):
    assert (name, role) in mentions(f"import torch|{text}")


def test_an_alias_is_followed_to_its_reads():
    assert mentions("import torch|def f():|    g = torch.a if x else torch.b|    g()") == {
        ("torch.a", Role.ALIAS),
        ("torch.b", Role.ALIAS),
        ("torch.a", Role.CALL),
        ("torch.b", Role.CALL),
        (":x", Role.PROBE),
    }


@pytest.mark.parametrize("text", ["# torch.a", "'''torch.a'''", "print('Try torch.a, or not.')"])
def test_prose_is_no_mention(text):
    assert mentions(text) == set()


@pytest.mark.parametrize(
    "files",
    [
        {"p/b.py": "from torch import nn as N"},
        {"p/b.py": "import torch|N = torch.nn"},
        {"p/b.py": "from importlib import import_module|N = import_module('torch.nn')"},
        {
            "p/b.py": "from .c import *",
            "p/c.py": "from .d import M as N",
            "p/d.py": "import torch.nn as M",
        },
        {"p/b/__init__.py": "from .. import c|N = c.T.nn", "p/c.py": "import torch as T"},
        {
            "p/b.py": "import importlib|N = importlib.import_module('.c', __package__).nn",
            "p/c.py": "from torch import *",
        },
        {"p/b.py": "try:|    from torch import nn as N|except ImportError:|    N = None"},
    ],
)
def test_a_name_is_followed_through_any_number_of_modules(project, files):
    modules = modules_of(project, "p/a.py", {"p/__init__.py": "", "p/a.py": "", **files})
    assert (
        modules.torch_name(".b.N.Linear") == modules.torch_name("p.b.N.Linear") == "torch.nn.Linear"
    )


@pytest.mark.parametrize(
    "files",
    [
        {"b.py": "if new:|    from torch import nn as N|else:|    from mine import N"},
        {"b.py": "from torch import nn as N|def broken(:"},
        {"b.py": "from c import N", "c.py": "from b import N"},
        {"b.py": "import c|N = c.N.x", "c.py": "import b|N = b.N.y"},
        {"b.py": "from torch import nn as M|class N: pass"},
    ],
)
def test_a_name_that_is_not_certainly_torchs_has_no_torch_name(project, files):
    assert modules_of(project, "a.py", {"a.py": "", **files}).torch_name("b.N.Linear") is None


@pytest.mark.parametrize(
    "reader",
    [
        "import importlib|importlib.import_module('p.a').wanted",
        "import sys|sys.modules['p.a'].wanted",
        "from p import renamed|renamed.wanted",
        "from p.star import *|wanted",
        "import p.a|for module in [p.a]:|    module.wanted",
        "import p.a|names = ['wanted']|getattr(p.a, pick(names))",
        "from unittest import mock|mock.patch('p.a.wanted')",
        "import sys|sys.path.append('p')|from a import wanted",
        "from p.a import wanted|print 'Python 2'",
    ],
)
def test_a_reader_is_found_however_it_gets_there(project, reader):
    files = {"p/__init__.py": "from . import a as renamed", "p/star.py": "from .a import *"}
    modules = modules_of(project, "p/a.py", {**files, "p/a.py": "wanted = 1", "x/b.py": reader})
    assert {found.path.name for found in modules.readers("wanted")} == {"b.py"}


@pytest.mark.parametrize(
    "other", ["import a  # a.wanted", "import a|'''a.wanted'''", "import b|b.wanted", "self.wanted"]
)
def test_a_namesake_or_a_comment_is_no_reader(project, other):
    modules = modules_of(project, "a.py", {"a.py": "wanted = 1", "b.py": "", "c.py": other})
    assert modules.readers("wanted") == []


@pytest.mark.parametrize("magic", ["%run a.py", "%run -i './a.py'", "run a"])
def test_a_notebook_reads_what_it_runs(project, magic):
    files = {"a.py": "wanted = 1", "b.ipynb": notebook(magic, "print(wanted)")}
    assert [found.path.name for found in modules_of(project, "a.py", files).readers("wanted")] == [
        "b.ipynb"
    ]


def test_a_module_that_does_not_parse_may_do_anything_with_the_names_that_it_spells(project):
    files = {"a.py": "", "b.py": "import torch|torch.set_deterministic = f|print 'old'"}
    modules = modules_of(project, "a.py", files)
    assert [found.role for found in modules.replacements("torch.set_deterministic")] == [
        Role.UNKNOWN
    ]
    assert modules.replacements("torch.symeig") == []


def test_only_the_modules_that_a_question_needs_are_summarised(project, monkeypatch):
    files = {
        "a.py": "",
        "b.py": "import torch|torch.needle = 1",
        "c.py": "import torch|torch.needle()",
    }
    modules = modules_of(project, "a.py", files)
    asked, summary_of = [], store.summary_of
    monkeypatch.setattr(
        store, "summary_of", lambda p, path: asked.append(path.name) or summary_of(p, path)
    )
    assert [found.path.name for found in modules.replacements("torch.needle")] == ["b.py"]
    assert asked == ["b.py"]


def test_a_summary_is_kept_by_content_between_runs(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    text = lines(
        "import torch|from . import *|class A:|    def f(self):|        torch.é = 'b'"
    ).encode()
    first = store.summary_of_text(Project(uses_cache=True), text, in_cells=False)
    store._kept_by_content.cache_clear()
    monkeypatch.setattr(store, "parse_module", None)
    assert (
        store.summary_of_text(Project(uses_cache=True), text, in_cells=False) == first != Summary()
    )


OWNERS = ["torch.nn", "nn", "N", "m0.nn", "m1.N", "self", "torch . nn", "torch.\\\n  nn"]
HEADS = [
    "import torch",
    "from torch import nn",
    "from m0 import nn as N",
    "import m0, m1",
    "from m1 import *",
    "from m2 import nn",
    "import os",
]
STATEMENTS = [
    "{0}.init = 1",
    "{0} . init, x = 1, 2",
    "({0}.init) = 1",
    "del {0}.init",
    "{0}.init: int = 1",
    "with f() as {0}.init: pass",
    "setattr({0}, 'init', 1)",
    "setattr( {0} , name, 1)",
    "{0}.init()",
    "patch.object({0}, name)",
    "patch('torch.nn.init')",
    "patch(TARGET)\nTARGET = 'torch.nn.init'",
    "patch.multiple({0}, init=1)",
    "{0}.__dict__[name] = 1",
    "vars({0})['init'] = 1",
    "x = {0}.init",
    "wrap({0}, 'init')",
    "for n in 'in', 'out':\n  setattr({0}, n + 'it', 1)",
    "delattr({0}, name)",
    "sys.modules['torch.nn.init'] = 1",
    "nn = {0}",
    "def nn(): pass",
    "N = torch.nn",
    "{0}.init += 1",
    "for {0}.init in (): pass",
    "({0}.init\n, x) = 1, 2",
    "from torch.nn import (  # (a)\n  Linear,\n  init,\n)\ninit.a = 1",
    "from torch.nn import Linear, \\\n  init as i\nwrap(i)",
    "from m0 import init",
    "init = 1  # init",
    "wrap(init)",
    "wrap({0})",
    "wrap(getattr({0}, 'init'))",
    "vars({0}).update(init=1)",
    "ENTRY = 'm0:init'",
]


@pytest.mark.parametrize("seed", range(100))
def test_skipping_modules_changes_no_answer(project, monkeypatch, seed):
    rng = random.Random(seed)
    files = {"a.py": ""}
    for number in range(6):
        statement = rng.choice(STATEMENTS).format(rng.choice(OWNERS))
        files[f"m{number}.py"] = "|".join([*rng.sample(HEADS, 3), statement])

    def answers():
        modules = modules_of(project, "a.py", files)
        names = [modules.torch_name(f"m{n}.{name}") for n in range(6) for name in ("nn", "N")]
        patchers = modules_of(project, "m0.py", files).patchers("init")
        mentions = modules.mentions("torch.nn.init", ignored=[Role.STORE])
        readers = modules_of(project, "m0.py", files).readers("init")
        users = modules_of(project, "m2.py", files).users()
        handers = [modules.handers(name) for name in ("torch.nn", "torch.nn.init")]
        replacements = modules.replacements("torch.nn.init")
        return names, replacements, patchers, mentions, readers, users, handers

    lazy = answers()
    monkeypatch.setattr("migrate.py.model.graph.resolving.may_pass_on", lambda *_: True)
    for module in ("filters", "scanning"):
        monkeypatch.setattr(f"migrate.py.model.graph.{module}.passes", lambda *_, **__: True)
    assert answers() == lazy


@pytest.mark.parametrize(
    ("shim", "level"),
    [("latest/attest.py", "note"), ("tests/deep/shim.py", "error"), ("conftest.py", "error")],
)
def test_only_a_module_outside_the_tests_can_supply_a_removed_name(project, shim, level):
    supplies = "import torch\ntorch.set_deterministic = print\n"
    project.write({shim: supplies, "a.py": "import torch\ntorch.set_deterministic(True)\n"})
    assert [found["level"] for found in project.report("check", "a.py")["findings"]] == [level]


def test_star_imports_in_a_circle_or_a_long_chain_are_followed(project):
    files = {f"m{step}.py": f"from m{step + 1} import *\n" for step in range(600)}
    files["m600.py"] = "from pkg import *\n"
    files["pkg/__init__.py"] = "from pkg.missing import *\nfrom m0 import *\nfrom torch import qr\n"
    project.write({**files, "a.py": "from m0 import *\nimport pkg\nqr(pkg.other)\n"})
    (finding,) = project.report("check", "a.py")["findings"]
    assert finding["rule"] == "removed-api"
