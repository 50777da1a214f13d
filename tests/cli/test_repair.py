import pytest

from tests.support import LEGACY, PRIVATE, PUBLIC

BROKEN_PYTHON = PRIVATE + "model = torch.jit.load(path)\n"
MISUSE = "import torch\ntorch.foreach.no_such_op(xs)\n"
WORKING_V2 = (
    "#include <ATen/Dispatch_v2.h>\n"
    'void f() { AT_DISPATCH_V2(t, "f", AT_WRAP([&] {}), AT_EXPAND(at::kHalf)); }\n'
)


def test_working_code_stays_as_it_is(project):
    files = {"a.py": PRIVATE, "b.cpp": LEGACY, "c.cpp": WORKING_V2}
    project.write(files)
    assert project.flagged("fix", ".") == sorted(files)
    for named in ([], ["--select", "private-foreach,legacy-dispatch"]):
        assert project.report("repair", "--unsafe-fixes", *named)["findings"] == []
    assert {name: project.read(name) for name in files} == files


def test_what_is_broken_is_mended_whichever_rule_finds_it(project):
    removed_macro = LEGACY.replace("FLOATING_TYPES", "ALL_TYPES_AND_HALF")
    project.write({"a.cpp": removed_macro + LEGACY, "b.py": "from torch._six import inf\n"})
    assert project.run("repair").exit_code == 0
    assert project.read("a.cpp").count("AT_DISPATCH_V2") == 1
    assert project.read("a.cpp").endswith(LEGACY)
    assert project.read("b.py") == "from math import inf\n"


@pytest.mark.parametrize("command", ["py", "fix", "repair"])
@pytest.mark.parametrize("text", [BROKEN_PYTHON, MISUSE])
def test_no_command_hides_an_error_that_check_would_give(project, command, text):
    project.write({"a.py": text})
    result = project.run(command, ".")
    errors = [line for line in result.stdout.splitlines() if ": error: " in line]
    assert (result.exit_code, len(errors)) == (1, 1)
    assert errors[0] in project.run("check").stdout


def test_the_lesser_findings_of_check_stay_out_of_a_rewrite(project):
    project.write({"a.py": PUBLIC + "torch._C._nn.gelu(x)  # migrate: ignore[thc-state]\n"})
    assert project.report("check")["findings"]
    assert project.report("py", ".")["findings"] == []


def test_a_baseline_or_ignore_accepts_an_error(project):
    project.write({"a.py": MISUSE})
    (finding,) = project.report("py", ".")["findings"]
    assert project.run("py", ".", "--ignore", finding["rule"]).exit_code == 0
    project.run("check", "--write-baseline")
    assert project.run("py", ".").exit_code == 0


def test_only_errors_leaves_what_is_only_deprecated(project):
    python = "import torch\nfrom torch._six import inf\n\ntorch.nn.init.constant(weight, inf)\n"
    cpp = "#include <ATen/ATen.h>\nfloat* f(const at::Tensor& x) { return x.data<float>(); }\n"
    project.write({"a.py": python, "b.cpp": cpp})
    assert project.run("repair", "--only-errors", "--unsafe-fixes").exit_code == 0
    assert "from math import inf" in project.read("a.py")
    assert "init.constant(" in project.read("a.py")
    assert project.read("b.cpp") == cpp

    project.run("repair")
    assert "init.constant_(" in project.read("a.py")
    assert "data_ptr<float>" in project.read("b.cpp")


def test_only_errors_stays_in_the_command_that_is_suggested(project):
    project.write({"a.py": "import torch\nnet = torch.jit.script(make())\n"})
    result = project.run("repair", "--only-errors")
    assert result.exit_code == 1
    assert "--only-errors --unsafe-fixes" in result.stdout
