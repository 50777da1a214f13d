"""In each text, `|` is a line break, and NEW and OLD are checks that torch 2.3 settles."""

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import outcome

RAISE = ("py", ".", "--target-torch", "2.3", "--raise-floor")


def source(text, newline="\n"):
    text = text.replace("NEW", "torch.__version__ >= '2.1'").replace(
        "OLD", "torch.__version__ < '2'"
    )
    return f"import torch|torch.ones(1)|{text}|".replace("|", newline).encode()


def pruned(text, newline="\n"):
    target = Target(Bound(TorchVersion(2, 16 if "compile" in text else 3), ""))
    return outcome(source(text, newline), "a.py", select=["dead-guard"], target=target)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("if NEW:|  # why|  a  # so|else:|  # gone|  b|c", "# why|a  # so|c"),
        ("if not NEW:|  a|else:|  b", "b"),
        ("def f():|  return(a)if NEW else(b)", "def f():|  return a"),
        ("if OLD:|  a|b", "b"),
        ("if a:|  if OLD:|    b|c", "c"),
        ("if a():|  if OLD:|    b", "if a():|  pass"),
        ("if NEW:|  pass|else:|  a|b", "b"),
        ("def f():|  if OLD:|    a", "def f():|  pass"),
        ("if OLD:|  a|# next|elif b:|  c|else:|  d", "# next|if b:|  c|else:|  d"),
        ("if a:|  b|elif (NEW):  # so|  c|elif d:|  e|f", "if a:|  b|else:  # so|  c|f"),
        ("if a:|  b|elif OLD:|  c|else:|  d", "if a:|  b|else:|  d"),
        ("if a:|  b|elif OLD:|  c|d", "if a:|  b|d"),
        ("if OLD:|  a|elif OLD:|  b|elif NEW:|  c|else:|  d", "c"),
        ("if NEW:|  if OLD:|    a|  else:|    b", "b"),
        ("def f():|  if NEW:|    return a||  # by hand|  b|  return c|d", "def f():|  return a|d"),
        ("for a in b:|  if NEW:|    continue|  c", "for a in b:|  continue"),
        ("x = a if NEW else b", "x = a"),
        ("x = (|  a + 1|  if OLD|  else b - 1|)", "x = b - 1"),
        ("x = (a + 1 if NEW else b) * 2", "x = (a + 1) * 2"),
        ("f(a if OLD else (y := 1))", "f((y := 1))"),
        ("if a and NEW and (b or c):|  d", "if a and (b or c):|  d"),
        ("if (NEW) and a():|  b", "if a():|  b"),
        ("while a() or OLD:|  b", "while a():|  b"),
        ("if torch.cuda.is_available() and OLD:|  b|c", "c"),
        ("if not (OLD or a):|  b", "if not (a):|  b"),
        ("x = NEW and a", "x = a"),
        ("if hasattr(torch, 'compile'):|  a|else:|  b", "a"),
        (
            "try:|  from torch import compile|except ImportError:|  compile = None|compile()",
            "from torch import compile|compile()",
        ),
        (
            "try:|  from torch._six import inf|except ImportError:|  from math import inf|inf",
            "from math import inf|inf",
        ),
        ("import warnings, os|if OLD:|  warnings.warn('')", "import os"),
        ("from packaging.version import parse|if parse(torch.__version__) > parse('2'):|  a", "a"),
        ("import pytest|@pytest.mark.skipif(OLD, reason='')|def test(): ...", "def test(): ..."),
        ("if OLD:|  def f(): ...|if OLD:|  f()|a", "a"),
        ("if NEW:|  HAS = True|else:|  HAS = False|if HAS:|  if HAS:|    a", "HAS = True|a"),
    ],
)
def test_what_is_dead_goes(before, after, newline):
    assert pruned(before, newline).data == source(after, newline)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("if torch.__version__ >= '2.4':|  a", None),
        ("if torch.__version__ >= '2.3.1':|  a", None),
        ("if torch.__version__ >= '3':|  a", None),
        ("if '2' <= torch.__version__ < '2.40':|  a", None),
        ("if numpy.__version__ < '1':|  a", None),
        ("DEBUG = False|if DEBUG:|  a", None),
        ("if hasattr(torch.distributed, 'all_reduce'):|  a", None),
        ("if a() and OLD:|  b", None),
        ("x = a and NEW", None),
        ("if (new := NEW):|  a", None),
        ("def new():|  log()|  return NEW|if new():|  a", None),
        ("class A:|  def f(self):|    self.new = NEW|    if self.new:|      a", None),
        ("try:|  from torch import compile|  import apex|except ImportError:|  a", None),
        ("try:|  x = torch.compile(f)|except AttributeError:|  a", None),
        ("def f():|  if OLD:|    yield", "only yield"),
        ("def f():|  if NEW:|    return|  yield", "only yield"),
        ("def f():|  if OLD:|    global a|  a = 1", "declares a variable"),
        ("if OLD:|  import a|if b:|  a.c()", "defines a"),
        ("x = (a  # why|  if NEW else b)", "comment"),
    ],
)
def test_what_may_matter_stays(text, reason):
    result = pruned(text)
    assert result.data == source(text)
    assert [reason in note.message for note in result.if_written] == [True] * bool(reason)


def test_flags_of_other_modules_go_unless_code_sets_them(project):
    flags = "if NEW:|  HAS_A = True|else:|  HAS_A = False|USE_B = NEW"
    user = "from a_flags import HAS_A, USE_B|if HAS_A:|  a|if USE_B:|  b"
    setter = "import a_flags\na_flags.USE_B = False\n"
    project.write({"a_flags.py": source(flags), "user.py": source(user), "setter.py": setter})
    assert project.run(*RAISE).exit_code == 0
    assert project.read("a_flags.py") == source("HAS_A = True|USE_B = NEW").decode()
    assert project.read("user.py") == source("from a_flags import USE_B|a|if USE_B:|  b").decode()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "try:|  from torch import compile|except ImportError:|  compile = None|"),
        (
            "a.py",
            "try:|  import torch|  A = torch.__version__ > '1'|except:|  A = 0|if A:|  b|",
        ),
        ("setup.py", "import torch|if torch.__version__ < '2':|  print('old')|"),
    ],
)
def test_a_file_that_may_run_without_the_required_torch_stays(project, name, text):
    project.write({name: text.replace("|", "\n")})
    project.run(*RAISE)
    assert project.read(name) == text.replace("|", "\n")
