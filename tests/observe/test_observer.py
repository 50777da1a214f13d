"""What the observer records. MIGRATE_TEST_PYTHONS may list more interpreters to try it under."""

import ast
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.core.types import TENSOR, Type
from migrate.core.version import TorchVersion
from migrate.observe.command import run_observed
from migrate.observe.inside.messages import without_values
from migrate.observe.sources import address_of
from tests.support import lines

OTHER_PYTHONS = os.environ.get("MIGRATE_TEST_PYTHONS", "").split()
# Without its columns, this Python has to find places as 3.10 does.
PYTHONS = [sys.executable, f"PYTHONNODEBUGRANGES=1 {sys.executable}", *OTHER_PYTHONS]
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
START = "import torch|x = torch.Tensor()|"


@pytest.fixture(params=PYTHONS)
def python(request):
    return request.param


@pytest.fixture
def observe(project, packages, tmp_path):
    """Runs a command on some files, and gives its status, its records and its output."""

    def run(command, files, watched=()):
        project.write({name: lines(text) for name, text in files.items()})
        log = tmp_path / "log"
        log.write_text("")
        addresses = []
        for name, code in watched:
            for node in ast.walk(ast.parse(project.read(name))):
                if isinstance(node, ast.Name) and (node.id, type(node.ctx)) == (code, ast.Load):
                    addresses.append((project.root / name, address_of(node)))
        execution = run_observed(command, addresses, log, lambda seconds, line: None)
        assert execution.records.faults == []
        return execution.status, execution.records, log.read_text()

    return run


def code_at(path, address):
    for node in ast.walk(ast.parse(Path(path).read_bytes())):
        if isinstance(node, ast.expr | ast.stmt) and address_of(node) == address:
            return ast.unparse(node)
    return None


def failing_code(incidents):
    return sorted(code_at(incident.place.path, incident.node) for incident in incidents)


PLACES = {
    "print(x.t().view(-1).t(), len([]))": "x.t().view(-1)",
    "y = (|        x.t()|        .view(1)|        .t()|    )": "x.t().view(1)",
    "y = 2 * 3 * len([]) + (1 - x) - 4 * x": "1 - x",
    "y = [0][0] + x[0] + [1][0]": "x[0]",
    "y = [len(str(i)) + x.view(i) for i in range(2)]": "x.view(i)",
    "y = sorted([len(z) for z in 'ab']) and x.view(2)": "x.view(2)",
    "y = (lambda z: z.t().view(3))(x.t())": "z.t().view(3)",
    "é = 'é' + str(x.t().gesv(x))": "x.t().gesv",
    "if x.t() is None or x.view(4): x.t()": "x.view(4)",
    "from torch import _six": "from torch import _six",
}


def test_each_error_has_its_exact_place(observe, python):
    functions = [f"def f{number}():|    {body}" for number, body in enumerate(PLACES)]
    driver = (
        f"for n in range({len(PLACES)}):|    try: globals()[f'f{{n}}']()|"
        "    except Exception: __import__('traceback').print_exc()"
    )
    _, records, _ = observe(f"{python} a.py", {"a.py": START + "|".join([*functions, driver])})
    assert failing_code(records.errors) == sorted(PLACES.values())
    assert all(error.is_of_torch for error in records.errors)
    assert records.torch == TorchVersion(2, 16)


def test_an_error_has_the_types_of_its_parts_and_runs_no_property(observe, python):
    body = (
        "class Net:|    @property|    def loud(self): print('ran'); return 1|"
        "net = Net(); net.masks = {'a': torch.Tensor('uint8', 1)}; n = 5|"
        "x.view(net.masks['a'], n, net.loud)"
    )
    status, records, output = observe(f"{python} a.py", {"a.py": START + body})
    (error,) = records.errors
    types = {code_at(seen.path, seen.node): seen.type for seen in error.sightings}
    assert types["x"] == Type(TENSOR, dtype="float32", rank=2)
    assert types["net.masks['a']"] == Type(TENSOR, dtype="uint8", rank=1)
    assert types["n"] == Type("builtins.int", ("numbers.Number",))
    assert "net.loud" not in types
    assert (status, output.splitlines().count("ran")) == (1, 1)


@pytest.mark.parametrize(
    "body",
    [
        "import sys|sys.excepthook = lambda *_: None|f()",
        "import threading|threading.Thread(target=f).start()",
        "import logging|try: f()|except Exception: logging.exception('no')",
        "try: f()|except RuntimeError as error: raise KeyError from error",
        "import multiprocessing as mp|if __name__ == '__main__':|"
        "    mp.get_context('spawn').Process(target=f).start()",
        "import multiprocessing as mp|mp.get_context('fork').Process(target=f).start()",
        "import subprocess, sys|if sys.argv[1:]: f()|subprocess.run([sys.executable, 'a.py', '1'])",
        "import unittest|class T(unittest.TestCase):|    def test(self): f()|unittest.main()",
    ],
)
@pytest.mark.parametrize("python", [sys.executable, *OTHER_PYTHONS])
def test_an_error_is_seen_however_it_is_reported(observe, python, body):
    _, records, _ = observe(f"{python} a.py", {"a.py": f"{START}def f(): x.view(1)|{body}"})
    assert failing_code(records.errors) == ["x.view(1)"]


TESTS = (
    f"{START}import logging, pytest, subprocess, sys|"
    "def test_fails(): assert len([x.t()]) == len(x.t().view(1))|"
    "def test_warns(): x.old()|"
    "def test_expects():|    with pytest.raises(RuntimeError): x.view(2)|"
    "def test_expects_a_warning():|    with pytest.warns(FutureWarning): x.t().old()|"
    "@pytest.mark.xfail|def test_is_known_to_fail(): x.view(3)|"
    "def test_logs():|    try: x.view(4)|    except RuntimeError: logging.exception('fine')|"
    "def test_child_fails(): assert subprocess.run([sys.executable, 'child.py']).returncode"
)


@pytest.mark.parametrize("options", ["", "--tb=no -p xdist -n 1"])
def test_pytest_reports_only_what_no_test_expects(observe, options):
    files = {"test_a.py": TESTS, "child.py": f"{START}x.view(5)"}
    status, records, output = observe(f"{PYTEST} {options}", files)
    assert "1 failed, 5 passed, 1 xfailed, 1 warning" in output
    assert (status, failing_code(records.errors)) == (1, ["x.t().view(1)"])
    assert failing_code(records.warnings) == ["x.old()"]


@pytest.mark.parametrize("name", ["conftest.py", "test_a.py"])
def test_pytest_reports_an_import_that_fails(observe, name):
    _, records, _ = observe(PYTEST, {name: "import lib", "lib.py": "from torch import _six"})
    assert failing_code(records.errors) == ["from torch import _six"]


def test_unittest_reports_only_what_no_test_expects(observe, python):
    body = (
        "import unittest|class T(unittest.TestCase):|"
        "    def test_a(self): self.assertRaises(RuntimeError, lambda: x.view(1))|"
        "    @unittest.expectedFailure|    def test_b(self): x.view(2)|"
        "    def test_c(self):|        with self.subTest(): x.view(3)"
    )
    _, records, _ = observe(f"{python} -m unittest a", {"a.py": START + body})
    assert failing_code(records.errors) == ["x.view(3)"]


def test_only_the_warnings_of_torch_are_recorded(observe, python):
    body = "import warnings|warnings.warn('mine about torch')|x.old()"
    _, records, output = observe(f"{python} a.py", {"a.py": START + body})
    assert failing_code(records.warnings) == ["x.old()"]
    assert "a.py:5: FutureWarning: old is deprecated" in output


LOOKS_AROUND = (
    '"""Docs."""|from __future__ import annotations|import sys, lib, sitecustomize|'
    "def twice(v): return v * 2|"
    "print(__doc__, __name__, __file__, not __spec__, __package__, sys.argv, sys.path)|"
    "print(sitecustomize.MINE, sys.gettrace(), twice(1), twice('a'), lib.twice(1.5), lib.__doc__)"
)


@pytest.mark.parametrize("arguments", ["a.py 1", "-m a 1"])
def test_a_watched_program_runs_as_it_did(observe, packages, python, arguments):
    (packages / "sitecustomize.py").write_text("MINE = 1\n")
    files = {"a.py": LOOKS_AROUND, "lib.py": "def twice(v): return v * 2"}
    command = f"{python} {arguments}"
    status, records, output = observe(command, files, [("a.py", "v"), ("lib.py", "v")])
    unobserved = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (status, output) == (0, unobserved.stdout)
    seen = sorted((sighting.path.name, sighting.type.name) for sighting in records.sightings)
    assert seen == [
        ("a.py", "builtins.int"),
        ("a.py", "builtins.str"),
        ("lib.py", "builtins.float"),
    ]


def test_a_pickled_probe_needs_no_observer(observe, project):
    body = "import pickle|v = 1|open('p', 'wb').write(pickle.dumps(__migrate_probe__ if v else 0))"
    observe(f"{sys.executable} a.py", {"a.py": body}, [("a.py", "v")])
    assert pickle.loads((project.root / "p").read_bytes())(("value", 0)) == "value"


def test_a_command_may_set_its_own_import_path(observe, packages):
    command = f"cd . && PYTHONPATH='{packages}' {sys.executable} a.py"
    _, records, _ = observe(command, {"a.py": f"{START}x.view(1)"})
    assert failing_code(records.errors) == ["x.view(1)"]


def test_no_value_is_recorded(observe):
    body = (
        "import traceback|secret = 'hunter2'|"
        "for f in (lambda: x.view(secret), lambda: {}[secret], lambda: open(secret)):|"
        "    try: f()|    except Exception: traceback.print_exc()|"
        "raise ValueError(secret)"
    )
    _, records, _ = observe(f"{sys.executable} a.py", {"a.py": START + body})
    assert [error.is_of_torch for error in records.errors] == [True, False, False, False]
    assert "hunter2" not in repr(records)
    assert "4711" not in repr(records.errors[0].failure)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("index 17 is out of bounds for size -3.5e-2", "index _ is out of bounds for size _"),
        ("but found invalid values:\ntensor([0.25, nan])", "but found invalid values:"),
        ("cannot read '/home/ann/scan.pt'", "cannot read '_'"),
        ("'Tensor' object has no attribute 'gesv'",) * 2,
        ("a 0-dim tensor of int64, or a 1D one, since version 1.9",) * 2,
    ],
)
def test_a_message_loses_its_values(message, kept):
    assert without_values(message) == kept


def test_any_message_can_be_cleaned():
    generator = random.Random(0)
    pieces = ["'", '"', "1", ".", "e-", "-", "tensor(", "[", "\n", " ", "a", "\x1b[1m", "\udce9"]
    for _ in range(2000):
        text = "".join(generator.choices(pieces, k=generator.randrange(40)))
        assert " 1 " not in without_values(text)


@pytest.mark.torch
def test_torch_itself_notices_no_probe(observe, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    body = (
        "import torch|def f(v): return v + 1|"
        "class Count(torch.overrides.TorchFunctionMode):|"
        "    def __torch_function__(self, func, types, args=(), kwargs=None):|"
        "        print('saw', func.__name__); return func(*args)|"
        "x = torch.ones(2)|with Count(): f(x)|torch.fx.symbolic_trace(f)|"
        "torch.compile(f, fullgraph=True, backend='eager')(x.double())"
    )
    status, records, output = observe(f"{sys.executable} a.py", {"a.py": body}, [("a.py", "v")])
    assert (status, output) == (0, "saw add\n")
    assert {seen.type for seen in records.sightings} == {
        Type(TENSOR, dtype="float32", rank=1),
        Type(),
    }
