"""Doing without torch.jit.script. `|` stands for a line break."""

import pytest

from tests.support import lines, outcome

PLAIN = "lambda obj, *args, **kwargs: obj"


def repaired(text, name="a.py", rule="removed-api"):
    found = outcome(lines(text), name, unsafe=True, select=[rule])
    return found.data.decode(), [left.message for left in found.if_written if not left.fixed]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("@torch.jit.script|def f(): pass", "def f(): pass"),
        ("@a|@torch.jit.script|@b|class C: pass", "@a|@b|class C: pass"),
        ("@torch.jit.script  # fused|def f(): pass", "# fused|def f(): pass"),
        ("f = torch.jit.script(f)|g()", "g()"),
        ("g = torch.jit.script(obj=f)", "g = f"),
        ("g = torch.jit.script(f, example_inputs=[x])", "g = f"),
        ("g = torch.jit.script(a if b else c).eval()", "g = (a if b else c).eval()"),
        ("g = (torch.jit.script(a), b)", "g = (a, b)"),
        ("g = torch.jit.script(|    Net(1)|)", "g = Net(1)"),
        ("g = torch.jit.script(Net()|    .eval())", "g = (Net()|    .eval())"),
        ("g = torch.jit.script(Net(torch.jit.script(f)))", "g = Net(f)"),
        ("if fast:|    self.f = torch.jit.script(self.f)", "if fast:|    pass"),
        ("class C:|    f = torch.jit.script(f)", "class C:|    f = f"),
        (
            "if torch.__version__ >= (1, 7):|    f = torch.jit.script(f)|"
            "    g = torch.jit.script(g)|h()",
            "h()",
        ),
        ("jit = torch.jit.script|@jit|def f(): pass", f"jit = {PLAIN}|@jit|def f(): pass"),
        ("jit = torch.jit.script if a else b|jit(f)", f"jit = ({PLAIN}) if a else b|jit(f)"),
        ("jit = getattr(a, 'b', torch.jit.script)", f"jit = getattr(a, 'b', {PLAIN})"),
        ("s = torch.jit.script(m)|assert isinstance(s, ScriptModule), 'no'|s()", "s = m|s()"),
        (
            "if a:|    m = torch.jit.script(m)|    assert isinstance(m, ScriptModule)|m()",
            "if a:|    pass|m()",
        ),
        (
            "if a:|    m = torch.jit.script(m)|    m()|    assert isinstance(m, ScriptModule)",
            "if a:|    m()",
        ),
        (
            "s = torch.jit.script(m)|n = 1 if isinstance(s, ScriptModule) else 2",
            "s = m|n = 1 if isinstance(s, ScriptModule) else 2",
        ),
        ("m = torch.jit.trace(m, (x,), check_trace=False)|m(x)", "m(x)"),
        ("m = torch.jit.trace_module(m, inputs=xs[0], **options)|m(x)", "m(x)"),
        ("from torch.jit import script, unused|@script|def f(): unused", None),
        ("from torch.jit import script as s|g = s(f)|h = s(f)", "g = f|h = f"),
    ],
)
def test_script_is_dropped(before, after):
    head, tail = "import torch|", "|torch.ones(1)"
    after = after or "from torch.jit import unused|def f(): unused"
    assert repaired(head + before + tail) == (lines(head + after + tail), [])


def test_an_import_that_only_served_it_goes():
    assert repaired("import os|from torch import jit|@jit.script|def f(): os") == (
        lines("import os|def f(): os"),
        [],
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("torch.jit.script(m).eval().save(p)", ".save needs a real"),
        ("s = torch.jit.script(m)|t = s.cpu()|print(t.graph)", ".graph needs a real"),
        ("self.s = torch.jit.script(m)|def f(self): self.s.code", ".code needs a real"),
        ("@torch.jit.script|def f(): pass|f.graph_for(x)", ".graph_for needs a real"),
        ("def f(): return torch.jit.script(m)|f().save(p)", ".save needs a real"),
        ("def keep(s): s.save(p)|keep(torch.jit.script(m))", ".save needs a real"),
        ("assert isinstance(torch.jit.script(m), torch.jit.ScriptModule)", "isinstance needs"),
        ("torch.jit.script(m)", "only tests"),
        ("fs = map(torch.jit.script, fs)", "passed on as a value"),
        ("fs = {'jit': torch.jit.script}", "passed on as a value"),
        ("jit = torch.jit.script|print(jit is other)", "passed on as a value"),
        ("jit = torch.jit.script|jit(m).save(p)", ".save needs a real"),
        (
            "jit = torch.jit.script|s = jit(m)|assert isinstance(s, ScriptModule)",
            "isinstance needs",
        ),
        ("s = torch.jit.script(m)|if not isinstance(s, ScriptModule): raise E", "isinstance needs"),
        ("m = torch.jit.trace(m, x)|m.save(p)", ".save needs a real"),
        ("t = torch.jit.trace(m, x)", "torch.export.export(module, args)"),
        ("m = torch.jit.trace(m, torch.rand(1))", "torch.export.export(module, args)"),
        ("g = torch.jit.script(*args)", "other arguments"),
        ("g = torch.jit.script(f, example_inputs=make())", "other arguments"),
        ("g = torch.jit.script(  # why|    f)", "comment"),
        ("from torch.jit import script|__all__ = ['script']", "other code"),
    ],
)
def test_it_stays_an_error(text, reason):
    data, (message,) = repaired(f"import torch|{text}")
    assert data == lines(f"import torch|{text}")
    assert reason in message


def test_a_program_that_another_module_saves_stays(project):
    source = "import torch\n\n\ndef export(net):\n    return torch.jit.script(net)\n"
    project.write({"lib.py": source, "main.py": "from lib import export\nexport(1).save('a')\n"})
    assert project.run("repair", "--unsafe-fixes").exit_code == 1
    assert project.read("lib.py") == source


def test_an_import_moves_to_the_compatibility_module(project):
    source = "from torch.jit import script\n\n\n@script\ndef f(x):\n    return x\n"
    project.write({"pkg/__init__.py": "", "pkg/a.py": source})
    assert project.run("repair", "--compat", "pkg._compat").exit_code == 0
    assert project.read("pkg/a.py") == source.replace("torch.jit", "pkg._compat")
    assert "made no repair" in project.run("repair", "--compat", "pkg._compat").stdout


@pytest.mark.parametrize(
    "body",
    [
        "s = torch.jit.script(m)|    assert s(x) == m(x)",
        "@torch.jit.script|    def f(): pass",
        "m = torch.jit.trace(m, x)|    m(x)",
    ],
)
def test_a_test_of_torchscript_stays_an_error(body):
    text = f"import torch|def test_it(m):|    {body}"
    data, (message,) = repaired(text, "test_a.py")
    assert data == lines(text)
    assert "tests TorchScript itself" in message


def test_a_scripted_helper_of_a_test_is_no_such_test():
    data, left = repaired("import torch|@torch.jit.script|def f(): torch", "test_a.py")
    assert (data, left) == (lines("import torch|def f(): torch"), [])


RAISES = "def g(): raise ValueError('no')|def f():|    assert a|    g()|"


@pytest.mark.parametrize(
    ("text", "added"),
    [
        ("try: f()|except (torch.jit.Error, RuntimeError%s): pass", ", AssertionError"),
        ("with pytest.raises((RuntimeError, torch.jit.Error%s)): f()", ", AssertionError"),
        (
            RAISES + "try: f()|except (torch.jit.Error, OSError%s): pass",
            ", AssertionError, ValueError",
        ),
        (RAISES + "try: g()|except (torch.jit.Error, ValueError%s): pass", ""),
        ("try: f()|except (torch.jit.Error, ValueError%s): pass", ""),
        ("try: f()|except torch.jit.Error%s: pass|except Exception: pass", ""),
        ("try: torch.jit.script(f)()|except torch.jit.Error%s: pass", ""),
        ("if hasattr(torch.jit, 'script'):|    try: f()|    except torch.jit.Error%s: pass", ""),
        ("raise torch.jit.Error%s", ""),
    ],
)
def test_a_handler_also_catches_what_plain_python_raises(text, added):
    text = f"import torch|{text}"
    assert repaired(text % "", rule="script-error") == (lines(text % added), [])


@pytest.mark.parametrize(("more", "level"), [("", "warning"), ("RuntimeError", "note")])
def test_a_handler_that_may_catch_enough_gets_only_a_note(more, level):
    text = lines(f"import torch|try: f()|except (torch.jit.Error, {more}): pass")
    (finding,) = outcome(text, "a.py", select=["script-error"]).if_unwritten
    assert str(finding.level) == level


@pytest.mark.parametrize(("target", "is_dropped"), [("net", True), ("program", False)])
def test_a_test_that_saves_holds_back_only_what_makes_a_new_program(project, target, is_dropped):
    source = f"import torch|def fast(net):|    {target} = torch.jit.script(net)|    return {target}"
    test = "from lib import fast|def test_it(): fast(1).save('a')"
    project.write({"lib.py": lines(source), "test_lib.py": lines(test)})
    project.run("repair", "--unsafe-fixes")
    assert ("script" not in project.read("lib.py")) == is_dropped
