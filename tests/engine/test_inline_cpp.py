import ast
import json
import sys

import pytest

from tests.support import notebook

IMPORT = "import torch\nfrom torch.utils.cpp_extension import load_inline\n"
OLD = 'void f(at::Tensor x) {\n  AT_DISPATCH_ALL_TYPES(x.type(), "é\\n", g);\n}\n'
NEW = (
    "#include <ATen/Dispatch_v2.h>\n\nvoid f(at::Tensor x) {\n"
    '  AT_DISPATCH_V2(x.scalar_type(), "é\\n", AT_WRAP(g), AT_EXPAND(AT_ALL_TYPES));\n}\n'
)
SPELLINGS = {
    "raw": lambda code: f'r"""\n{code}"""',
    "plain": lambda code: "'''\n" + code.replace("\\", "\\\\") + "'''",
    "one line": lambda code: ascii("\n" + code),
}


def module(literal):
    return f"{IMPORT}source = {literal}\nload_inline('m', ['int a;'], cuda_sources=source)\n"


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=list(SPELLINGS))
@pytest.mark.parametrize(("name", "save"), [("a.py", str.encode), ("a.ipynb", notebook)])
def test_a_literal_gets_the_cpp_rules(project, spell, name, save):
    project.write({name: save(module(spell(OLD)))})
    assert project.run("cpp", ".").exit_code == 0
    assert project.run("py", ".", "--check").exit_code == 1
    assert project.run("py", ".").exit_code == 0
    assert project.run("check").exit_code == 0
    if name == "a.py":
        assert project.read(name) == module(spell(NEW))
    else:
        cell = "".join(json.loads(project.read(name))["cells"][0]["source"])
        assert ast.parse(cell).body[2].value.value == "\n" + NEW


def test_findings_are_placed_in_the_python_file(project):
    index = 'AT_DISPATCH_INDEX_TYPES(t, "i", g);'
    call = f"load_inline('m', {SPELLINGS['raw'](OLD)}, '{index}')"
    project.write({"a.py": f"{IMPORT}{call}\nf = torch._foreach_neg\n"})
    for options in (["--check"], []):
        left = [
            finding
            for finding in project.report("py", ".", *options)["findings"]
            if not finding["fix"]
        ]
        lines = project.read("a.py").splitlines()
        assert [lines[e["line"] - 1][e["column"] - 1 : e["end_column"] - 1] for e in left] == [
            "AT_DISPATCH_INDEX_TYPES",
            "torch._foreach_neg",
        ]


@pytest.mark.parametrize(
    ("literal", "reason"),
    [
        ("f'AT_DISPATCH_ALL_TYPES(t, {name}, g);'", "puts it together"),
        ("'AT_DISPATCH_ALL_TYPES(t, ' 'n, g);'", "puts it together"),
        ("header + 'AT_DISPATCH_ALL_TYPES(t, n, g);'", "puts it together"),
        ("['#define AT_CHECK(a)', 'AT_CHECK(1);']", "puts it together"),
        ("self.code or g('AT_CHECK(1);')", "puts it together"),
        ("r'AT_DISPATCH_ALL_TYPES(t, n, g);'", "a raw string on one line"),
    ],
)
def test_a_string_that_cannot_be_edited_is_a_note(project, literal, reason):
    project.write({"a.py": module(literal)})
    findings = project.report("py", ".")["findings"]
    assert {(found["level"], reason in found["message"]) for found in findings} == {("note", True)}
    assert project.read("a.py") == module(literal)


def test_other_strings_are_not_cpp(project):
    project.write({"a.py": f"{IMPORT}text = {OLD!r}\nload_inline(text, 'int a;')"})
    assert project.flagged("py", ".") == []


@pytest.mark.torch
def test_verify_proves_it(project):
    project.write({"a.py": module(repr(OLD)) + "torch._foreach_neg(x)"})
    verified = project.report("py", ".", "--verify", "--python", sys.executable)["verified"]
    assert (verified["proved"], verified["repairs"]) == (2, 1)


def test_one_entry_of_the_baseline_covers_one_literal(project):
    call = "load_inline('m', '''AT_DISPATCH_ALL_TYPES(t, n, g);\n''')\n"
    project.write({"a.py": IMPORT + call})
    project.run("check", "--write-baseline")
    project.write({"a.py": IMPORT + call * 3})
    summary = project.report("py", ".")["summary"]
    assert (summary["baselined"], summary["fixed"]) == (1, 2)
    assert project.read("a.py").count("AT_DISPATCH_ALL_TYPES") == 1


def test_an_escape_for_a_nul_is_no_binary_file(project):
    project.write({"a.py": module(r'''"char end = '\0';\nAT_DISPATCH_ALL_TYPES(t, n, g);"''')})
    assert project.run("py", ".").exit_code == 0
    assert r"char end = '\0';\nAT_DISPATCH_V2(" in project.read("a.py")
