"""The last lines of a run, as a person acts on them."""

import re
import shlex

import pytest

from tests.support import PRIVATE, PUBLIC

LOAD = "import torch\ntorch.jit.load(path)\n"
UNSAFE = "import torch\ntorch._foreach_mul_(xs, scalar=lr)\n"


def suggested(output):
    return [shlex.split(line) for line in re.findall(r"(?:: |`)migrate ([^`\n]+)", output)]


def test_errors_with_one_cause_are_one_group_and_come_last(project):
    project.write({f"m{number}.py": LOAD for number in range(8)} | {"z.py": UNSAFE})
    lines = project.run("py", ".").stdout.splitlines()
    headings = [line for line in lines if re.match(r"m\d\.py:2:1: error: ", line)]
    assert ["torch.jit.load" in line for line in headings] == [True, False, False, False, False]
    assert lines[-3:] == [
        "  and 3 more: 8 errors with this cause in 8 files (-v)",
        "Left 8 errors, shown above.",
        "Next, by hand: mend what is left, as each message says",
    ]
    for flag in ("-v", "-q"):
        assert project.run("py", ".", flag).stdout.count(": error: torch.jit.load") == 8


@pytest.mark.parametrize("start", [["check", "--report", "json=r.json"], ["py", "-v"]])
@pytest.mark.parametrize("number", [0, 1])
def test_each_way_past_an_old_floor_can_be_pasted(project, start, number):
    files = {"my src/pkg/__init__.py": "", "my src/pkg/a.py": PRIVATE, "my src/pkg/b.py": PRIVATE}
    project.write({"requirements.txt": "torch>=2.0\n", **files})
    project.write({"my src/main.py": "from pkg import a, b\n"})
    said = project.run(*start, "my src", "--exclude=b*.py").stdout
    (keeping,) = suggested(said)
    assert keeping[-2:] == ["--compat", "pkg._torch_compat"]
    advice = {
        "check": "use `fix --compat pkg._torch_compat`",
        "py": "add --compat pkg._torch_compat",
    }
    assert f"keep the older torch, {advice[start[0]]}." in said
    assert "--target-torch 2.15 --raise-floor" in said
    commands = [keeping, [*keeping[:-2], "--target-torch", "2.15", "--raise-floor"]]
    assert project.run(*commands[number]).exit_code == 0
    assert "._foreach_neg_" not in project.read("my src/pkg/a.py")
    assert project.read("my src/pkg/b.py") == PRIVATE


def test_a_suggestion_replaces_the_flags_that_stand_in_its_way(project):
    project.write({"a.py": UNSAFE})
    (command,) = suggested(project.run("py", ".", "--torch", "2.9", "--no-unsafe-fixes").stdout)
    assert command == ["py", ".", "--target-torch", "2.15", "--unsafe-fixes"]


def test_check_suggests_a_fix_of_the_same_files(project):
    project.write({f"src/m{number}.py": PRIVATE for number in range(6)} | {"a.py": PRIVATE})
    assert suggested(project.run("check").stdout) == [["fix", "."]]
    (command,) = suggested(project.run("check", *(f"src/m{n}.py" for n in range(6))).stdout)
    assert project.run(*command).exit_code == 0
    assert (project.read("src/m5.py"), project.read("a.py")) == (PUBLIC, PRIVATE)


def test_repair_says_when_the_requirement_keeps_it_from_the_newest_torch(project):
    project.write({"setup.py": "setup(install_requires=['torch==1.7.1'])", "a.py": LOAD})
    result = project.run("repair")
    assert "setup.py declares torch==1.7.1, so no newer torch was checked" in result.stdout
    assert (result.exit_code, project.run(*suggested(result.stdout)[0]).exit_code) == (0, 1)


def test_writing_a_baseline_counts_its_errors(project):
    project.write({"a.py": LOAD + PRIVATE})
    said = project.run("check", "--write-baseline").stdout
    assert "holds 2 findings" in said
    assert "Among them is 1 error" in said
    assert project.run(*suggested(said)[0]).exit_code == 1


def test_the_test_helpers_of_torch_take_one_line_of_the_inventory(project):
    uses = "".join(f"torch.testing._internal.common_utils.f{n}()\n" for n in range(30))
    own = "import torch\ntorch._C._nn.gelu(x)\n"
    project.write({"tests/test_a.py": "import torch\n" + uses, "a.py": own})
    said = project.run("check", "--select", "no-public-twin").stdout
    assert "Left 30 uses of torch.testing._internal in tests" in said
    assert "Left 1 use of 1 private name" in said


def test_the_tiles_of_the_page_add_up_to_its_totals(project):
    project.write({"a.py": UNSAFE + LOAD + PRIVATE + "torch._C._nn.gelu(x)\n" * 3})
    page = project.run("check", "--format", "html").stdout
    assert "1 error, 1 warning, 4 notes" in page
    assert re.findall(r"<div><b>(\d+)</b>(?:<i.*?</i>)?(\w+)", page)[1:] == [
        ("2", "fix"),
        ("0", "in"),
        ("1", "left"),
        ("3", "private"),
    ]


@pytest.mark.parametrize("command", ["repair", "check"])
@pytest.mark.parametrize(
    ("name", "run"),
    [("tests/test_a.py", "pytest"), ("train.py", "python train.py"), ("a.py", "COMMAND")],
)
def test_a_clean_run_says_that_only_the_source_was_read(project, command, name, run):
    project.write({name: "import torch\n"})
    result = project.run(command)
    assert result.exit_code == 0
    assert result.stdout.splitlines()[-2].startswith("Only the source was read.")
    assert suggested(result.stdout) == [["repair", ".", "--unsafe-fixes", "--run", run]]


def test_one_command_lifts_all_that_holds_the_errors_back(project):
    text = "import torch\ntorch.cholesky(a)\n@torch.jit.script\ndef f(x): return x\n"
    project.write({"requirements.txt": "torch>=1.7\n", "a.py": text + UNSAFE})
    (command,) = suggested(project.run("check").stdout)
    assert command == ["repair", ".", "--target-torch", "1.8", "--raise-floor", "--unsafe-fixes"]
    assert project.run(*command).exit_code == 0


def test_trust_is_suggested_only_once_nothing_else_is_left(project):
    text = "import torch\ntorch.load(p).eval()\n@torch.jit.script\ndef f(x): return x\n"
    project.write({"a.py": text})
    (first,) = suggested(project.run("repair").stdout)
    assert first == ["repair", ".", "--unsafe-fixes"]
    last_line = project.run(*first).stdout.splitlines()[-1]
    assert (
        last_line
        == "Next, if you trust those files: migrate repair . --unsafe-fixes --trust-checkpoints"
    )


def test_errors_come_by_what_they_stop(project):
    later = "import torch\ndef f(path):\n    torch.jit.load(path)\n"
    decorated = "import torch\ndef f():\n    pass\n@torch.jit.load\ndef g():\n    pass\n"
    files = {"examples/a.py": LOAD, "pkg/a.py": later, "pkg/z.py": decorated, "a_test.py": LOAD}
    project.write(files)
    said = project.run("repair").stdout
    assert re.findall(r"(?m)^(?:Errors.*|\S+\.py)", said) == [
        "Errors that stop an import or a build:",
        "pkg/z.py",
        "Errors that stop the code when it gets there:",
        "pkg/a.py",
        "Errors in tests:",
        "a_test.py",
        "Errors in examples and notebooks:",
        "examples/a.py",
    ]


@pytest.mark.parametrize(
    "call", ["torch.full((2,), {})", "torch.nn.functional.grid_sample(x, g{})"]
)
@pytest.mark.parametrize("command", ["check", "repair"])
def test_many_silent_changes_take_few_lines(project, command, call):
    calls = "".join(call.format(number) + "\n" for number in range(400))
    project.write({"requirements.txt": "torch>=1.0\n", "a.py": "import torch\n" + calls})
    said = project.run(command).stdout
    assert "400" in said
    assert len(said.splitlines()) < 20


def test_why_a_fix_is_withheld_is_a_sentence_of_its_own(project):
    project.write({"a.py": "import torch\nrun(torch.symeig(*arguments))\n"})
    (finding,) = project.report("repair")["findings"]
    assert ". It is not rewritten, as " in finding["message"]


def test_check_counts_every_error_that_it_shows(project):
    project.write({"a.py": "import torch\ntorch.jit.load('a')\n"})
    assert "Left 1 error, shown above.\nOnly" in project.run("check").stdout
    project.write({"b.py": "from torch._six import inf\nprint(inf)\n"})
    report = project.run("check").stdout
    assert report.count(": error: ") == 2
    assert "Left 2 errors, shown above.\n  1 has an automatic fix.\n  1 has no automatic" in report


def test_the_counts_of_what_is_left_add_up_before_one_repeats_some(project):
    scripted = "import torch\n@torch.jit.script\ndef f(x): return x\n"
    project.write({"a.py": scripted, "b.py": LOAD})
    assert (
        "Left 2 errors, shown above.\n"
        "  1 has no automatic fix; the message says what to do.\n"
        "  1 has an unsafe fix, with --unsafe-fixes.\n"
        "  Of all these, 1 has a safe fix through a compatibility module, with --compat"
    ) in project.run("repair").stdout


def test_a_single_finding_is_not_called_all_these(project):
    project.write({"a.py": "import torch\n@torch.jit.script\ndef f(x): return x\n"})
    assert "\n  It also has a safe fix through a compat" in project.run("repair").stdout


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("'-arch=sm_61'", "sm_61"),
        ("'-gencode=arch=compute_50,code=sm_52', '-arch=sm_80'", "sm_50 or sm_52"),
    ],
)
def test_the_gpus_that_lose_support_are_named(project, flags, names):
    setup = (
        "from torch.utils.cpp_extension import CUDAExtension\n"
        f"CUDAExtension('e', ['e.cu'], extra_compile_args={{'nvcc': [{flags}]}})\n"
    )
    cmake = 'find_package(Torch)\nset(TORCH_CUDA_ARCH_LIST "7.0;8.0")\n'
    project.write({"setup.py": setup, "CMakeLists.txt": cmake})
    report = project.run("repair", "--unsafe-fixes").stdout
    assert f"  Check that nobody needs {names} GPUs (1 flag):\n    setup.py:2\n" in report
    assert "  Check that nobody needs sm_70 GPUs (1 flag):\n    CMakeLists.txt:2\n" in report


@pytest.mark.parametrize("width", range(40, 50))
def test_a_port_keeps_each_name_on_the_line_of_its_count(project, monkeypatch, width):
    monkeypatch.setattr("migrate.reports.text.readiness._WIDTH", width)
    setup = "from torch.utils.cpp_extension import CppExtension\nCppExtension('e', ['e.cpp'])\n"
    source = (
        "#include <torch/extension.h>\n"
        "at::Tensor f(at::Tensor x) { TORCH_CHECK(x.dim()); return at::empty_like(x); }\n"
    )
    project.write({"setup.py": setup, "e.cpp": source})
    report = project.run("stable", "--check").stdout
    for name_and_count in ("Tensor 2", "TORCH_CHECK 1", "empty_like 1"):
        assert name_and_count in report


def test_the_count_of_places_is_no_part_of_a_condition(project):
    project.write({"a.py": "import torch\n@torch.jit.script\ndef f(x): return x\n"})
    said = project.run("repair", "--unsafe-fixes").stdout
    assert "when TorchScript does not compile it (1 use):\n" in said
