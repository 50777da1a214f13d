"""A Project owns every cache, and records what each result read."""

import gc
from weakref import ref

from migrate.core.edit import splice
from migrate.core.finding import Level
from migrate.core.results import Read
from migrate.project.project import Project
from migrate.py.model.graph.parsed import parsed_modules
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import uses_of
from migrate.run.request import Request
from migrate.run.selection import Purpose
from migrate.run.session import run_on_input
from tests.support import LEGACY, PRIVATE

SOURCE = f'#include "outer.h"\n{LEGACY}'.encode()
HEADERS = {"outer.h": '#include "inner.h"\n', "inner.h": "", "other.h": ""}
REDEFINITION = b"#define AT_DISPATCH_FLOATING_TYPES(...)\n"


def check(name, data, project=None):
    request = Request(("cpp", "py"), False, purpose=Purpose.CHECK, project=project or Project())
    (file,) = run_on_input(request, name, data).files
    return file


def test_an_edited_buffer_is_checked_twice_in_one_process(project):
    shared = Project()
    first = check("a.py", PRIVATE.encode(), shared)
    second = check("a.py", b"\n" + PRIVATE.encode().replace(b"neg", b"abs"), shared)
    assert [(found.start.line, "neg" in found.message) for found in first.diagnostics] == [
        (2, True)
    ]
    assert [(found.start.line, "abs" in found.message) for found in second.diagnostics] == [
        (3, True)
    ]


def test_a_new_project_sees_an_edited_header_or_its_buffer(project):
    project.write(HEADERS)
    assert check("a.cpp", SOURCE).change
    assert not check("a.cpp", SOURCE, Project({project.root / "inner.h": REDEFINITION})).change
    project.write({"inner.h": REDEFINITION})
    assert not check("a.cpp", SOURCE).change


def test_a_result_records_what_it_read_even_through_a_cache(project):
    project.write(HEADERS)
    shared = Project()
    first, second = (check(name, SOURCE, shared) for name in ("a.cpp", "b.cpp"))
    assert all("a.cpp" in str(read) for read in first.reads - second.reads)
    assert all("b.cpp" in str(read) for read in second.reads - first.reads)

    def is_stale():
        fresh = Project()
        return any(fresh.ask_again(read) != shared.ask_again(read) for read in second.reads)

    project.write({"other.h": REDEFINITION})
    assert not is_stale()
    project.write({"inner.h": REDEFINITION})
    assert is_stale()


def test_what_a_shared_module_has_remembered_counts_for_each_of_its_users(project):
    project.write(
        {"flags.py": "from deep import th\nth.zeros(1)\n", "deep.py": "import torch as th"}
    )
    shared = Project()
    for _ in range(2):
        with shared.recording() as reads:
            uses_of(parsed_modules(shared).get(project.root / "flags.py"))
        assert Read("project.files.text_of", (str(project.root / "deep.py"),)) in reads


def test_a_result_carries_the_edits_of_each_fix_in_the_text_that_was_checked(project):
    text = b"import torch\ntorch._dynamo.reset()\ntorch._foreach_neg_(xs)\n"
    file = check("a.py", text)
    assert splice(text, file.diagnostics[1].edits) == text.replace(b"_foreach_", b"foreach.")
    assert (
        splice(text, [edit for found in file.diagnostics for edit in found.edits]) == file.change[1]
    )


def test_the_offer_of_a_compatibility_module_needs_no_second_parse(project, monkeypatch):
    project.write({"requirements.txt": "torch>=2.1", "pkg/__init__.py": ""})
    walked, walk = [], PyUnit._walk
    monkeypatch.setattr(PyUnit, "_walk", lambda unit: walked.append(walk(unit)))
    text = b"from torch import _foreach_neg_\nif a:\n    _foreach_neg_(xs)\n"
    assert check("pkg/a.py", text).compat_offer.rules == {"private-foreach"}
    assert len(walked) == 1


def test_other_modules_leave_no_tree_behind_and_give_the_same_result_again(project, monkeypatch):
    project.write(
        {
            "flags.py": "import torch\n\ndef is_new():\n    return torch.__version__ >= '2.0'\n",
            "patch.py": "import torch\n\ntorch.lstsq = None\n",
        }
    )
    text = b"import torch, flags\nif not flags.is_new():\n    torch.symeig(x)\ntorch.lstsq(x)\n"
    shared, roots, walk = Project(), [], PyUnit._walk
    monkeypatch.setattr("migrate.py.model.graph.parsed._MOST_KEPT", 0)
    monkeypatch.setattr(PyUnit, "_walk", lambda unit: roots.append(ref(unit.root)) or walk(unit))
    gc.disable()
    try:
        first, second = (check(name, text, shared) for name in ("a.py", "b.py"))
        assert [root() for root in roots] == [None] * 5  # flags.py twice, patch.py once
    finally:
        gc.enable()
    for file in (first, second):
        assert [(found.start.line, found.level) for found in file.diagnostics] == [(4, Level.NOTE)]
    assert all("a.py" in str(read) for read in first.reads - second.reads)
    assert all("b.py" in str(read) for read in second.reads - first.reads)
