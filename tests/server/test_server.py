"""`migrate server`, as a process that a client library talks to."""

import random
from importlib.resources import files

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from migrate.core.catalogue import rules
from migrate.py.compat.module import with_definitions
from tests.server.editor import Editor
from tests.support import LEGACY, PRIVATE, PUBLIC, notebook

FIXING = [
    name
    for name, rule in rules().items()
    if rule.has_fix and not (rule.needs_raise_floor or rule.adds_dtype or rule.ports_extensions)
]
TWO = "import torch\ntorch._foreach_neg_(xs)\ntorch._foreach_abs_(xs)\n"
UNSAFE = "import torch\nys = torch._foreach_mul(xs, scalar=rate)\n"
REDEFINITION = "#define AT_DISPATCH_FLOATING_TYPES(...)\n"
ERROR, WARNING, NOTE = list(types.DiagnosticSeverity)[:3]


@pytest.fixture(scope="module")
def editors():
    started = {}

    def editor_of(name):
        if name not in started:
            started[name] = Editor(name)
        return started[name]

    yield editor_of
    for editor in started.values():
        editor.quit()


@pytest.fixture
def editor(editors):
    return editors("visual-studio-code")


@pytest.fixture(params=["visual-studio-code", "neovim", None], ids=str)
def any_editor(editors, request):
    """They differ in their units, and in whether they ask for an edit only when it is chosen."""
    return editors(request.param)


def kinds(diagnostics):
    return [(diagnostic.code, diagnostic.severity) for diagnostic in diagnostics]


def test_findings_follow_the_text_and_go_with_it(editor, project):
    path = project.root / "ü ber.py"
    assert kinds(editor.type(path, PRIVATE)) == [("private-foreach", WARNING)]
    assert editor.type(path, PUBLIC) == []
    assert editor.type(path, PRIVATE)
    editor.close(path)
    assert editor.next_diagnostics(path) == []
    assert not path.exists()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        ("a.py", "import torch  # \u2028\n\f\né = '😀'; torch._foreach_neg_(xs)", "_foreach_neg_"),
        ("a.py", "\ufeffimport torch; é = torch._foreach_neg_(xs)\n", "_foreach_neg_"),
        ("a.py", "# coding: latin-1\nimport torch\né = torch._foreach_neg_(xs)\n", "_foreach_neg_"),
        ("a.cu", f"// \x85\n/* 😀é */\t{LEGACY}", "AT_DISPATCH_FLOATING_TYPES"),
    ],
    ids=["astral", "bom", "latin-1", "c++"],
)
def test_positions_and_edits_after_other_than_ascii(
    any_editor, project, name, text, marked, newline
):
    path = project.root / name
    text = text.replace("\n", newline)
    (found,) = any_editor.type(path, text)
    assert any_editor.marked(path, found).removeprefix("torch.") == marked
    encoding = "latin-1" if "latin-1" in text else "utf-8"
    project.write({name: text.encode(encoding)})
    project.run("fix", name)
    fix, fix_all, _ = any_editor.actions(path, found.range)
    expected = {name: path.read_bytes().decode(encoding)}
    assert any_editor.applied(fix) == any_editor.applied(fix_all) == expected != {name: text}
    any_editor.close(path)


def test_the_editors_differ_in_their_units(editors):
    assert [editors(name).encoding for name in ("neovim", None)] == ["utf-8", "utf-16"]


def test_a_quick_fix_takes_one_finding(editor, project):
    path = project.root / "a.py"
    _, second = editor.type(path, TWO)
    fix = editor.actions(path, second.range)[0]
    assert (fix.title, fix.is_preferred) == ("Fix private-foreach", True)
    assert editor.applied(fix) == {"a.py": TWO.replace("_foreach_abs_", "foreach.abs_")}


@pytest.mark.parametrize("name", FIXING)
def test_each_rule_with_a_fix_has_a_quick_fix(editor, project, name):
    rule = rules()[name]
    project.write({"mypkg/_torch_compat.py": with_definitions(b"", ["mul_"])})
    target = f'target-torch = "{rule.target}"\n' if rule.target else ""
    project.write({"migrate.toml": f'select = ["{rule.name}"]\n{target}'})
    path = project.root / ("a.cpp" if rule.language == "cpp" else "a.py")
    text = rule.text.before
    for _ in range(20):
        editor.type(path, text)
        fixes = [action for action in editor.actions(path) if action.title.startswith("Fix ")]
        if not fixes:
            break
        text = editor.applied(fixes[0])[path.name]
    editor.close(path)
    assert text == rule.text.after


def test_an_unsafe_fix_says_so_and_fix_all_leaves_it(any_editor, project):
    project.write({"migrate.toml": "unsafe-fixes = true"})
    path = project.root / "a.py"
    unsafe, _ = any_editor.type(path, UNSAFE + "torch._foreach_neg_(xs)\n")
    fix = any_editor.actions(path, unsafe.range, ["quickfix"])[0]
    assert "(unsafe: it holds if " in fix.title
    assert not fix.is_preferred
    assert "torch.foreach.mul(" in any_editor.applied(fix)["a.py"]
    (fix_all,) = any_editor.actions(path, only=["source.fixAll"])
    assert any_editor.applied(fix_all) == {"a.py": UNSAFE + "torch.foreach.neg_(xs)\n"}


def test_a_fix_that_the_floor_holds_back_is_not_offered(editor, project):
    project.write({"requirements.txt": "torch>=2.1\n"})
    path = project.root / "a.py"
    (found,) = editor.type(path, PRIVATE)
    assert "declares torch>=2.1" in found.message
    assert [action.title for action in editor.actions(path)] == [
        "Ignore private-foreach on this line"
    ]


def test_a_fix_brings_the_compatibility_module(editor, project):
    settings = 'compat = "pkg._c"\ntarget-torch = "2.1"'
    project.write({"migrate.toml": settings, "pkg/__init__.py": "", "pkg/a.py": PRIVATE})
    project.write({"main.py": "import pkg.a\n"})
    path = project.root / "pkg" / "a.py"
    editor.type(path, PRIVATE)
    texts = editor.applied(editor.actions(path)[0])
    assert not path.with_name("_c.py").exists()
    project.run("fix", ".")
    assert texts == {name: project.read(f"pkg/{name}") for name in ("a.py", "_c.py")}


def test_embedded_code_is_fixed_in_its_host(editor, project):
    inline = (
        f"from torch.utils.cpp_extension import load_inline\nload_inline('m', '''{LEGACY}''')\n"
    )
    for name, text in {"a.py": inline, "a.ipynb": notebook(PRIVATE).decode()}.items():
        project.write({name: text})
        path = project.root / name
        editor.type(path, text)
        project.run("fix", name)
        assert editor.applied(editor.actions(path)[0]) == {name: project.read(name)} != {name: text}


@pytest.mark.parametrize(
    ("name", "text", "is_offered"),
    [
        ("a.py", PRIVATE, True),
        ("a.cu", LEGACY, True),
        ("a.cu", f"#define F {LEGACY[:-1]} \\\n  int x;\n", True),
        ("a.py", "import torch\ntorch._foreach_neg_(xs), \\\n  1\n", False),
        ("a.py", "import torch\ntorch._foreach_neg_(xs), '''\n'''\n", False),
    ],
)
def test_a_finding_can_be_ignored_where_a_comment_fits(editors, project, name, text, is_offered):
    editor = editors(None)
    path = project.root / name
    assert editor.type(path, text)
    offers = [action for action in editor.actions(path) if action.title.startswith("Ignore")]
    assert len(offers) == is_offered
    if offers:
        assert editor.type(path, editor.applied(offers[0])[name]) == []


def test_an_offer_for_an_older_text_is_refused(editor, project):
    path = project.root / "a.py"
    editor.type(path, PRIVATE)
    fix = editor.actions(path)[0]
    editor.type(path, PRIVATE + "x = 1\n")
    with pytest.raises(JsonRpcException, match="has changed"):
        editor.applied(fix)


def test_hovering_over_a_finding_gives_its_rule(editor, project):
    path = project.root / "a.cu"
    (found,) = editor.type(path, LEGACY)
    text = rules()["legacy-dispatch"].text
    assert text.explanation in editor.hover(path, found.range.start).contents.value
    assert editor.hover(path, types.Position(0, 0)) is None


@pytest.mark.parametrize("told_by", ["watcher", "save", "next key"])
@pytest.mark.parametrize(
    "edit",
    [
        {"migrate.toml": 'ignore = ["legacy-dispatch"]'},
        {"requirements.txt": "torch>=1.9\n"},
        {"include/inner.h": REDEFINITION},
    ],
    ids=["settings", "requirement", "header"],
)
def test_a_change_on_disk_needs_no_restart(editor, project, edit, told_by):
    project.write({"include/inner.h": "", "migrate.toml": ""})
    path = project.root / "a.cu"
    text = f'#include "inner.h"\n{LEGACY}'
    assert kinds(editor.type(path, text)) == [("legacy-dispatch", WARNING)]
    project.write(edit)
    if told_by == "next key":
        after = editor.type(path, text + " ")
    else:
        (editor.notice if told_by == "watcher" else editor.save)(project.root / next(iter(edit)))
        after = editor.next_diagnostics(path)
    assert ("legacy-dispatch", WARNING) not in kinds(after)
    editor.close(path)


def test_the_editor_is_asked_to_watch_files(editor, project):
    editor.type(project.root / "a.py", "")
    (asked,) = editor.registered
    assert asked.registrations[0].method == types.WORKSPACE_DID_CHANGE_WATCHED_FILES


def test_an_unsaved_header_counts_until_it_is_closed(editor, project):
    project.write({"inner.h": ""})
    path = project.root / "a.cu"
    header = project.root / "inner.h"
    before = editor.type(path, f'#include "inner.h"\n{LEGACY}')
    editor.type(header, REDEFINITION)
    assert editor.next_diagnostics(path) != before
    editor.close(header)
    assert editor.next_diagnostics(path) == before


def test_an_unsaved_module_can_give_another_one_torch(editor, project):
    project.write({"backend.py": "import numpy as xp\n"})
    path = project.root / "a.py"
    assert not editor.type(path, "from backend import xp\nxp.gels(a, b)\n")
    editor.type(project.root / "backend.py", "import torch as xp\n")
    (diagnostic,) = editor.next_diagnostics(path)
    assert "torch.gels" in diagnostic.message


def test_an_unsaved_module_that_patches_a_name_makes_a_fix_unsafe(editor, project):
    project.write({"shim.py": ""})
    path = project.root / "a.py"
    assert kinds(editor.type(path, PRIVATE)) == [("private-foreach", WARNING)]
    editor.type(project.root / "shim.py", "import torch\ntorch._foreach_neg_ = print\n")
    assert kinds(editor.next_diagnostics(path)) == [("private-foreach", NOTE)]


def test_an_edit_names_the_version_that_it_is_for(editor, project):
    path = project.root / "a.py"
    editor.type(path, "", PRIVATE)
    (change,) = editor.edit_of(editor.actions(path)[0]).document_changes
    assert change.text_document.version == 2


def test_a_request_after_shutdown_is_refused(project):
    editor = Editor()
    editor.shut_down()
    with pytest.raises(JsonRpcException, match="shut down"):
        editor.hover(project.root / "a.py", types.Position(0, 0))
    editor.exit()


def test_a_bad_settings_file_is_named_until_it_is_mended(editor, project):
    project.write({"migrate.toml": "ignor = []"})
    path = project.root / "a.py"
    (found,) = editor.type(path, PRIVATE)
    assert "migrate.toml: unknown setting 'ignor'" in found.message
    project.write({"migrate.toml": ""})
    editor.save(project.root / "migrate.toml")
    assert kinds(editor.next_diagnostics(path)) == [("private-foreach", WARNING)]


def test_what_the_command_would_leave_out_gets_no_findings(editor, project):
    project.write({"migrate.toml": 'exclude = ["old/"]', "env/pyvenv.cfg": "", "a.py": PRIVATE})
    project.run("check", "--write-baseline")
    for name in ("a.py", "old/a.py", "env/lib/a.py", "notes.md"):
        assert editor.type(project.root / name, PRIVATE) == []
        assert editor.actions(project.root / name) == []


def test_invalid_python_gives_one_mild_line(editor, project):
    path = project.root / "a.py"
    (found,) = editor.type(path, TWO + "def half(\n")
    assert (found.severity, editor.marked(path, found)) == (NOTE, "def half(")
    assert editor.actions(path) == []


def test_half_typed_cpp_adds_few_findings(editor, project):
    # From the package, since these tests also run on an installed wheel, away from the checkout.
    text = files("migrate").joinpath("fixtures/reference/csrc/cuda.cu").read_text()
    path = project.root / "a.cu"
    rng = random.Random(0)
    whole = len(editor.type(path, text))
    for _ in range(25):
        at = rng.randrange(len(text))
        typed = rng.choice(["(", "{", '"', "/*", "#if ", "\\", "AT_DISPATCH_V2(", 'R"('])
        assert len(editor.type(path, text[:at] + typed + rng.choice([text[at:], ""]))) <= whole + 3
    assert len(editor.type(path, text)) == whole > 0


def test_a_burst_of_keys_is_answered_a_few_times(editor, project):
    path = project.root / "a.py"
    assert editor.type(path, *(PRIVATE + "#" * count for count in range(200)))
    assert sum(message.uri == path.as_uri() for message in editor.published) < 50
