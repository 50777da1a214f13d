"""Each test breaks a rule's fix on purpose, and the engine must refuse the result."""

from dataclasses import replace

import pytest

from migrate.core.edit import Edit, Span
from migrate.core.errors import SelfCheckError
from migrate.core.finding import Finding, Fix
from migrate.core.version import TorchVersion
from migrate.cpp.dispatch.rules import legacy_dispatch
from migrate.py.foreach.rules import private_foreach
from tests.support import outcome

CPP = 'AT_DISPATCH_ALL_TYPES_AND2(kHalf, /*why*/kBool, t, "f", [&] { g(); });\n'
PYTHON = "import torch\ntorch._foreach_add(other=b, self=a)\n"


def sabotage(monkeypatch, rule, old, new):
    find = rule.find

    def broken(unit):
        for finding in find(unit):
            edits = tuple(
                edit._replace(text=edit.text.replace(old, new)) for edit in finding.fix.edits
            )
            assert edits != finding.fix.edits
            yield replace(finding, fix=replace(finding.fix, edits=edits))

    monkeypatch.setattr(rule, "find", broken)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b" kHalf,", b"", "means"),
        (b"kHalf", b"kHalf, kBFloat16", "means"),
        (b"AT_ALL_TYPES", b"AT_FLOATING_TYPES", "means"),
        (b"AT_EXPAND(AT_ALL_TYPES), kHalf", b"kHalf, AT_EXPAND(AT_ALL_TYPES)", "means"),
        (b"AT_WRAP(", b"AT_WRAP(!", "means"),
        (b"/*why*/", b"", "lose a comment"),
    ],
)
def test_a_wrong_dispatch_is_refused(monkeypatch, old, new, message):
    sabotage(monkeypatch, legacy_dispatch, old, new)
    with pytest.raises(SelfCheckError, match=message):
        outcome(CPP, "a.cpp")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"a, b", b"b, a", "means"),
        (b", alpha=1", b"", "means"),
        (b"foreach.", b"foreach.x", "means"),
        (b"a, b", b"a,, b", "does not parse"),
    ],
)
def test_a_wrong_call_is_refused(monkeypatch, old, new, message):
    sabotage(monkeypatch, private_foreach, old, new)
    with pytest.raises(SelfCheckError, match=message):
        outcome(PYTHON, "a.py")


def test_a_fix_that_never_settles_is_refused(monkeypatch):
    fix = Fix.of([Edit.insert(0, b"\n")], TorchVersion(1, 0))
    monkeypatch.setattr(private_foreach, "find", lambda unit: [Finding(Span(0, 0), "again", fix)])
    with pytest.raises(SelfCheckError, match="did not settle"):
        outcome("x._foreach_y = 1\n", "a.py")


def test_a_refused_file_stays_and_fails_the_run(project, monkeypatch):
    sabotage(monkeypatch, legacy_dispatch, b" kHalf,", b"")
    project.write({"a.cpp": CPP})
    result = project.run("cpp", "a.cpp")
    assert (result.exit_code, project.read("a.cpp")) == (2, CPP)
    assert result.stderr.startswith("error: a.cpp: internal error")
