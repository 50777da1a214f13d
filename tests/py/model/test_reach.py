"""Which releases reach the name USE. In each text, `|` is a line break."""

from pathlib import Path

import pytest

from migrate.core.version import TorchVersion
from migrate.project.context import Context
from migrate.project.project import Project
from migrate.py.model.reach.control_flow import reach, reach_at_end
from migrate.py.model.unit import PyUnit
from migrate.releases.sets import since
from tests.support import lines

HEAD = "import os, re, sys, pytest, torch, unittest|from packaging.version import Version, parse|"
RECENT = since(TorchVersion(2, 0))
OLD = "torch.__version__ < '2.4'"


def reached(text, path=Path("a.py")):
    """As `first-last` of the releases from 2.0 on, with `?` if some are in doubt."""
    context = Context(path.resolve(), project=Project())
    unit = PyUnit(lines(HEAD + text).encode(), context)
    (use,) = unit.names.loads("USE")
    possible, certain = (releases & RECENT for releases in reach(unit, use, "torch.jit.script"))
    if not possible:
        return "none"
    last = "" if max(possible) == max(RECENT) else max(possible)
    return f"{min(possible)}-{last}{'?' * (possible != certain)}"


@pytest.mark.parametrize(
    "text",
    [
        f"if {OLD}:|    USE",
        f"if not {OLD}:|    pass|else:|    USE",
        f"x = USE if {OLD} else 0",
        f"{OLD} and USE",
        f"if {OLD} and args.fast:|    USE",
        f"assert {OLD}|USE",
        f"if not {OLD}:|    sys.exit()|USE",
        f"def f():|    if {OLD}:|        pass|    else:|        return|    USE",
        f"def f():|    if a:|        return|    elif not {OLD}:|        raise E|    USE",
        f"for x in xs:|    if not {OLD}:|        continue|    USE",
        "if torch.__version__ < (2, 4):|    USE",
        "if parse(torch.__version__).release[:2] <= (2, 3):|    USE",
        "if Version(Version(torch.__version__).base_version) < Version('2.4.0'):|    USE",
        "if tuple(map(int, torch.__version__.split('+')[0].split('.')[:2])) < (2, 4):|    USE",
        "a, b, *_ = torch.__version__.split('.')|if int(a) * 100 + int(b) < 204:|    USE",
        r"m = re.match(r'(\d+)\.(\d+)', torch.__version__)|if int(m.group(2)) < 4:|    USE",
        "from importlib.metadata import version|if parse(version('torch')) < parse('2.4'):|    USE",
        "from torch import __version__ as v|if v < '2.4':|    USE",
        "if not hasattr(torch.nn, 'RMSNorm'):|    USE",
        "if getattr(torch.nn, 'RMSNorm', None) is None:|    USE",
        "if 'RMSNorm' not in dir(torch.nn):|    USE",
        "try:|    from torch.nn import RMSNorm|except ImportError:|    USE",
        "try:|    torch.nn.RMSNorm|    OK = True|except AttributeError:|    OK = False|OK or USE",
        f"new = True|if {OLD}:|    new = False|if not new:|    USE",
        "def at_least(a, b=4):|    if torch.__version__ >= f'{a}.{b}':|        return True|"
        "    return False|if not at_least(2):|    USE",
        f"old = {OLD}|def is_old(**options):|    return old|if is_old(old=False):|    USE",
        f"class A:|    def __init__(self):|        self.old = {OLD}|"
        "    def f(self):|        if self.old:|            USE",
        f"@unittest.skipUnless({OLD}, '')|class T:|    def test(self):|        USE",
        f"def old(f):|    return unittest.skipUnless({OLD}, '')(f)|@old|def test():|    USE",
        f"pytestmark = [pytest.mark.slow, pytest.mark.skipif(not {OLD})]|def test():|    USE",
        f"class T:|    def setUp(self):|        if not {OLD}:|            self.skipTest('')|"
        "    def test(self):|        USE",
    ],
)
def test_old_releases_only(text):
    assert reached(text) == "2.0-2.3"


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        ("if torch.__version__ >= '2.3.1':|    USE", "2.3-"),
        ("if torch.__version__ < '2.3.1':|    USE", "2.0-2.3"),
        ("if torch.__version__.startswith('2.1.'):|    USE", "2.1-2.1"),
        ("try:|    from torch.nn import RMSNorm|except ImportError:|    sys.exit()|USE", "2.4-"),
        ("pytest.importorskip('torch', minversion='2.5')|USE", "2.5-"),
        ("if torch.__version__ == 'parrots':|    USE", "none"),
        ("@unittest.skip('')|def test():|    USE", "none"),
        ("if vendor.is_new(torch.__version__):|    USE", "2.0-?"),
        ("from vendor import HAS_JIT|if HAS_JIT:|    USE", "2.0-?"),
        ("from vendor import TORCH_GE_2_4|if not TORCH_GE_2_4:|    USE", "2.0-?"),
    ],
)
def test_other_ranges(text, releases):
    assert reached(text) == releases


@pytest.mark.parametrize(
    "text",
    [
        "DEBUG = False|if DEBUG:|    USE",
        "try:|    old = torch.__version__ < '2'|except Exception as e:|    pass|"
        "try:|    import extra|    ok = True|except Exception as e:|    if e:|        pass|"
        "    class A:|        def f(self): return 1|    ok = False|if ok:|    USE",
        "import pytest|def devices(test):|    found = [f'{torch.__version__:>9}'.zfill(9)]|"
        "    for _ in found:|        if hasattr(torch, 'xpu'):|            found.pop()|"
        "    return pytest.mark.parametrize('d', found)(test)|@devices|def test(d):|    USE",
        "if 'rocm' in torch.__version__:|    USE",
        "if torch.version.hip is None:|    pass|else:|    USE",
        "if not hasattr(torch, 'npu'):|    USE",
        "if hasattr(torch, 'npu'):|    USE",
        f"if {OLD} or os.environ.get('FORCE'):|    USE",
        "from vendor import HAS_FLASH|if HAS_FLASH:|    USE",
        f"if {OLD}:|    warn()|USE",
        "reader.skip(3)|USE",
        f"def f(*, forced):|    return forced or {OLD}|if f(**options):|    USE",
        f"def f(x):|    return x.t() if {OLD} else x|assert f(torch.tensor([1])).sum() == 1|USE",
        f"@pytest.mark.skipif({OLD})|@USE|def test():|    pass",
        "def f(x):|    return f(x)|if f(1):|    USE",
        "s = 'a'|" + "s = s.replace('a', s + s)|" * 40 + "if s:|    USE",
        "m = N()|m = torch.compile(m) if hasattr(torch, 'compile') else m|if m.training:|    USE",
        "def f():|    if x == 0:|        return|" + "    elif x:|        return|" * 600 + "    USE",
    ],
    ids=lambda text: text[:60],
)
def test_what_is_no_guard(text):
    assert reached(text) == "2.0-"


def test_a_helper_is_followed_through_the_projects_modules(project):
    helper = """
import operator
from packaging.version import parse
from .env import installed
SIGNS = {"<": operator.lt, ">=": operator.ge}
def compare(sign, wanted):
    if sign not in SIGNS.keys():
        raise ValueError(sign)
    return SIGNS[sign](installed, parse(wanted))
"""
    env = (
        "import torch\nfrom packaging import version\ninstalled = version.parse(torch.__version__)"
    )
    project.write({"p/__init__.py": "from .util import *", "p/util.py": helper, "p/env.py": env})
    assert reached("import p|if p.compare('<', '2.4'):|    USE") == "2.0-2.3"
    assert (
        reached("from . import compare|if compare('>=', '2.4'):|    USE", Path("p/a.py")) == "2.4-"
    )


def test_the_releases_that_get_through_a_script():
    script = (
        "import torch|v = [int(x) for x in torch.__version__.split('.')[:2]]|assert v >= [1, 8]"
    )
    unit = PyUnit(lines(script).encode(), Context(Path()))
    assert reach_at_end(unit).possible == since(TorchVersion(1, 8))


def test_what_one_guard_worked_out_does_not_change_another():
    """The chain is so long that only the later tests run out of steps."""
    chain = "".join(f"a{n + 1} = a{n} and a{n}|" for n in range(9))
    tests = "".join(f"if a{n}:|    USE|" for n in range(10))
    text = lines(f"{HEAD}a0 = {OLD}|{chain}{tests}").encode()

    def reaches(order):
        unit = PyUnit(text, Context(Path("a.py")))
        uses = unit.names.loads("USE")
        return {at: reach(unit, uses[at]) for at in order}

    alone = {at: reaches([at])[at] for at in range(10)}
    assert reaches(range(10)) == reaches(reversed(range(10))) == alone
    assert alone[0] != alone[9]
