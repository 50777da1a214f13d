"""Whoever types each report's last command gets to the end of the job, and is told so."""

import argparse
import os
import pickle
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support import PRIVATE

SCRIPTED = "import torch\n\n\n@torch.jit.script\ndef f(x):\n    return x\n"
NEEDS_2_4 = "import torch\n\n\ndef f():\n    return torch.nn.RMSNorm(1)\n"
NEEDS_2_3_TO_FIX = "import torch\n\nscaler = torch.cuda.amp.GradScaler()\n"
LIBRARY = {
    "pyproject.toml": "[project]\nname = 'pkg'\ndependencies = ['torch>=2.1']\n",
    "pkg/__init__.py": "from . import a\n",
}
EXTENSION = {
    "setup.py": (
        "from setuptools import setup\n"
        "from torch.utils.cpp_extension import CppExtension\n"
        "setup(install_requires=['torch>=1.5'], ext_modules=[CppExtension('e', ['e.cpp'])])\n"
    ),
    "e.cpp": (
        "#include <torch/extension.h>\n"
        "at::Tensor f(at::Tensor x) { return at::empty_like(x); }\n"
        'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", &f); }\n'
    ),
}


def last_line(result):
    return result.stdout.splitlines()[-1]


def last_command(result):
    return shlex.split(last_line(result).partition(": migrate ")[2])


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_library_is_led_to_the_safe_fix(project, command):
    project.write(LIBRARY | {"pkg/a.py": SCRIPTED})
    suggestion = last_command(project.run(command))
    assert suggestion == ["repair", ".", "--compat", "pkg._torch_compat"]
    result = project.run(*suggestion)
    assert result.exit_code == 0
    assert "@_torch_compat.script" in project.read("pkg/a.py")
    assert "--unsafe-fixes" not in last_command(result)
    assert "Nothing is left to do." in project.run("check").stdout


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "torch==2.1.0", "pkg/__init__.py": SCRIPTED},
        {"requirements.txt": "torch>=2.1", "script.py": SCRIPTED},
        {"pkg/__init__.py": SCRIPTED},
    ],
)
def test_another_project_is_not_led_to_a_compatibility_module(project, files):
    project.write(files)
    assert last_command(project.run("repair")) == ["repair", ".", "--unsafe-fixes"]


@pytest.mark.parametrize("name", ["pkg._torch_foreach", "pkg._compat"])
def test_the_module_that_a_package_has_is_the_one_suggested(project, name):
    project.write(LIBRARY | {"pkg/a.py": PRIVATE})
    assert project.run("py", ".", "--compat", name).exit_code == 0
    project.write({"pkg/a.py": SCRIPTED})
    assert last_command(project.run("check")) == ["repair", ".", "--compat", name]


def test_a_clean_check_is_done(project):
    project.write({"a.py": "import torch\n"})
    said = project.run("check").stdout
    assert "The check passes. Nothing is left to do.\n" in said
    assert "Next" not in said


def test_a_check_does_not_call_a_baseline_done(project):
    project.write({"a.py": SCRIPTED})
    assert "The check passes" not in project.run("check").stdout
    project.run("check", "--write-baseline")
    assert "Nothing is left to do outside the baseline." in project.run("check").stdout


def test_a_check_that_could_not_read_a_file_does_not_pass(project):
    project.write({"a.py": "import torch\n", "b.py": PRIVATE + "def ("})
    result = project.run("check")
    assert result.exit_code == 2
    assert "The check passes" not in result.stdout


def test_after_a_check_the_fix_of_a_note_is_optional(project):
    project.write(LIBRARY | {"pkg/a.py": PRIVATE})
    result = project.run("check")
    assert "The check passes, with 1 note left." in result.stdout
    assert last_line(result).startswith("Optional, ")


def test_a_pin_is_never_left_to_raise_floor(project):
    project.write({"requirements.txt": "torch==2.2.2\n", "a.py": NEEDS_2_3_TO_FIX})
    checked = project.run("check")
    fixed = project.run(*last_command(checked))
    assert fixed.exit_code == 0
    assert "torch.amp.GradScaler" in project.read("a.py")
    assert "--raise-floor" not in checked.stdout + fixed.stdout
    by_hand = "Next, by hand: change what is named above in requirements.txt"
    assert last_line(fixed) == by_hand
    assert last_line(project.run("repair", "--target-torch", "2.3", "--raise-floor")) == by_hand


def test_before_an_upgrade_the_run_waits_for_the_new_torch(project):
    project.write({"requirements.txt": "torch==2.2.2\n", "a.py": "import torch\n"})
    result = project.run("repair", "--newest-torch", "2.16")
    assert last_line(result).startswith("Next, once torch 2.16 is installed, ")


def test_a_false_requirement_leads_to_a_true_one(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_4})
    result = project.run("check")
    assert last_command(result) == ["range", "."]
    result = project.run(*last_command(result))
    assert last_line(result).startswith("Next, if you can require torch 2.4 instead: ")
    assert project.run(*last_command(result)).exit_code == 0
    said = project.run("range").stdout
    assert "declares torch>=2.4, which holds" in said
    assert "Next" not in said


def test_an_error_without_a_fix_comes_before_the_range(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_4 + "torch.jit.load('a')\n"})
    assert last_line(project.run("check")).startswith("Next, by hand: mend")


def test_a_library_with_a_chosen_target_is_not_led_to_unsafe_fixes(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_4})
    command = last_command(project.run("repair", "--target-torch", "2.4", "--raise-floor"))
    assert "--run" in command
    assert "--unsafe-fixes" not in command


def test_range_leaves_a_false_pin_to_the_user(project):
    project.write({"requirements.txt": "torch==2.1.0\n", "a.py": NEEDS_2_4})
    assert last_line(project.run("range")).startswith("Next, by hand: ")


def test_a_report_says_why_it_has_two_oldest_torches(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_4, "demo/a.py": NEEDS_2_4})
    assert "differs" not in project.run("check").stdout
    project.write({"demo/requirements.txt": "torch>=1.9\n"})
    assert (
        "The oldest supported torch differs, as each file goes by the requirement nearest to it:\n"
        "  1.9 for the likes of demo/a.py: demo/requirements.txt declares torch>=1.9\n"
        "  2.1 for the likes of pkg/a.py: pyproject.toml declares torch>=2.1\n"
    ) in project.run("check").stdout


@pytest.mark.parametrize(("declared", "is_said"), [("torch", True), ("torch>=2.1", False)])
def test_a_torch_older_than_the_required_one_is_not_named(project, declared, is_said):
    project.write({"requirements.txt": declared, "a.py": "import torch\ntorch.cholesky(a)\n"})
    assert ("The result needs torch 1.8" in project.run("repair").stdout) == is_said


@pytest.mark.parametrize("command", ["check", "repair"])
def test_several_packages_are_led_to_a_module_each(project, command):
    project.write(LIBRARY | {"pkg/a.py": SCRIPTED, "other/__init__.py": SCRIPTED})
    result = project.run(command)
    assert "a compatibility module for each package, first with --compat" in result.stdout
    for _ in range(2):
        assert last_command(result)[:3] == ["repair", ".", "--compat"]
        assert "--unsafe-fixes" not in last_command(result)
        result = project.run(*last_command(result))
    assert result.exit_code == 0
    assert "@_torch_compat.script" in project.read("pkg/a.py")
    assert "@_torch_compat.script" in project.read("other/__init__.py")
    assert "pkg" not in project.read("other/__init__.py")
    assert "Nothing is left to do." in project.run("check").stdout


def test_tests_are_offered_no_module_beside_that_of_the_package(project):
    project.write(LIBRARY | {"pkg/a.py": "", "tests/__init__.py": "", "tests/util.py": SCRIPTED})
    assert "--compat tests" not in project.run("repair", "--compat", "pkg._compat").stdout


def test_an_error_without_a_fix_comes_before_a_run(project):
    project.write({"a.py": "import torch\ntorch.jit.load('a')\n"})
    assert last_line(project.run("repair")).startswith("Next, by hand: mend")


@pytest.mark.parametrize(
    ("script", "other"), [("train.py", "python train.py"), ("a.py", "COMMAND")]
)
def test_a_command_that_never_reached_torch_is_not_suggested_again(project, script, other):
    project.write(
        {"requirements.txt": "torch==1.7.1\n", script: "import torch\ntorch.cholesky(a)\n"}
    )
    result = project.run("repair", "--run", f"{sys.executable} -c 'raise SystemExit(5)'")
    assert last_command(result) == ["repair", ".", "--run", other]


def test_a_port_leads_on_to_the_requirement_that_it_needs(project):
    project.write(EXTENSION)
    result = project.run("stable", "--check")
    for _ in range(2):
        assert last_line(result).startswith("Next, ")
        result = project.run(*last_command(result))
    assert "torch>=2.14" in project.read("setup.py")
    assert project.run("check").exit_code == 0


def test_a_port_says_which_torch_it_will_require(project):
    project.write(EXTENSION)
    result = project.run("stable", "--check")
    assert last_line(result).startswith("Next, to port it, if you can require torch 2.14: ")
    assert "\n  At 1 place: a pybind11 module that passes tensors needs" in result.stdout


def test_a_blocked_port_has_a_next_step(project):
    source = EXTENSION["e.cpp"].replace("at::empty_like(x)", "std::get<0>(at::_unique(x))")
    project.write(EXTENSION | {"e.cpp": source})
    result = project.run("stable", "--check")
    assert "is left as it is: 1 place needs a person." in result.stdout
    assert "\n  At 1 place: at::_unique is not ported" in result.stdout
    assert last_line(result) == "Next, mend each place above, and then: migrate stable . --check"


@pytest.mark.parametrize(("flag", "path"), [("-std=c++14", "."), ("-std=gnu++14", "e.cpp")])
def test_an_old_standard_leads_to_the_repair_that_frees_the_port(project, flag, path):
    setup = EXTENSION["setup.py"].replace("['e.cpp']", f"['e.cpp'], extra_compile_args=['{flag}']")
    project.write(EXTENSION | {"setup.py": setup, "a.py": SCRIPTED})
    result = project.run("stable", path, "--check")
    assert "is left as it is: 1 place needs `migrate repair` first." in result.stdout
    assert "\n  At 1 place: the stable headers need C++17" in result.stdout
    assert "a person" not in result.stdout
    assert project.run(*last_command(result)).exit_code == 0
    assert project.read("a.py") == SCRIPTED
    assert "ports by itself" in project.run("stable", "--check").stdout


@pytest.mark.parametrize(
    "statement",
    [
        "THCCeilDiv(3, 2);",
        'AT_DISPATCH_ALL_TYPES_AND_HALF(x.scalar_type(), "f", [&] { return sizeof(scalar_t); });',
    ],
)
def test_a_removed_name_leads_from_a_port_to_repair_and_back(project, statement):
    source = EXTENSION["e.cpp"].replace("{ return", f"{{ {statement} return")
    project.write(EXTENSION | {"e.cpp": source})
    result = project.run("stable", "--check")
    assert "is left as it is: 1 place needs `migrate repair` first." in result.stdout
    assert last_command(result) == ["repair", "."]
    result = project.run(*last_command(result))
    if result.exit_code:
        assert project.run(*last_command(result)).exit_code == 0
    assert "ports by itself" in project.run("stable", "--check").stdout


def test_a_raised_floor_is_not_raised_again(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_4})
    result = project.run("repair", "--target-torch", "2.4", "--raise-floor")
    assert last_command(result) == ["repair", ".", "--target-torch", "2.4", "--run", "COMMAND"]


def test_a_floor_that_was_only_previewed_is_still_to_raise(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_3_TO_FIX})
    result = project.run("repair", "--target-torch", "2.4", "--raise-floor", "--check")
    assert "--raise-floor" in last_command(result)


def test_a_higher_target_is_raised_to_as_well(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_3_TO_FIX})
    result = project.run("py", ".", "--target-torch", "2.2", "--raise-floor")
    assert project.run(*last_command(result)).exit_code == 0
    assert "torch>=2.3" in project.read("pyproject.toml")


def test_a_run_is_suggested_without_the_baseline(project):
    project.write({"a.py": SCRIPTED})
    project.run("check", "--write-baseline")
    assert "--no-baseline" in last_command(project.run("check"))


@pytest.mark.parametrize("files", [LIBRARY, {}])
def test_mending_a_new_finding_does_not_lead_into_the_baseline(project, files):
    project.write(files | {"pkg/a.py": SCRIPTED})
    project.run("check", "--write-baseline")
    project.write({"pkg/b.py": "import torch\nx = torch.solve(b, a)[0]\n"})
    result = project.run(*last_command(project.run("check")))
    assert result.exit_code == 0
    command = last_command(result)
    assert command[-2:] == ["--run", "COMMAND"]
    assert project.run(*command[:-1], f"{sys.executable} -c pass").exit_code == 0
    assert project.read("pkg/a.py") == SCRIPTED


def test_a_failed_run_leads_a_library_to_the_safe_fix_of_its_baseline(project):
    project.write(LIBRARY | {"pkg/a.py": SCRIPTED, "main.py": "1 / 0\n"})
    project.run("check", "--write-baseline")
    result = project.run("repair", "--unsafe-fixes", "--run", f"{sys.executable} main.py")
    assert last_line(result).startswith("Next, to repair what the baseline hides: ")
    result = project.run(*last_command(result))
    assert project.read("pkg/a.py") == SCRIPTED
    assert "--compat" in last_command(result)


def test_a_deprecation_leads_to_a_command_that_moves_nothing_else(project):
    project.write({"a.py": "import torch\ntorch.nn.init.xavier_uniform(w)\n"})
    command = last_command(project.run("check"))
    assert command == ["repair", "."]
    project.run(*command)
    assert "xavier_uniform_(w)" in project.read("a.py")


def test_a_step_says_that_it_gives_up_the_pinned_torch(project):
    project.write(
        {"requirements.txt": "torch==1.7.1\n", "a.py": "import torch\ntorch.cholesky(a)\n"}
    )
    result = project.run("check", "--newest-torch", "2.16")
    assert "once you leave your pinned torch 1.7" in last_line(result)


def test_whoever_keeps_the_older_torch_is_not_led_to_drop_it(project):
    project.write(LIBRARY | {"pkg/a.py": PRIVATE, "pkg/b.py": NEEDS_2_3_TO_FIX})
    said = project.run("py", ".", "--compat", "pkg._compat").stdout
    assert "Held back 1 call" in said
    assert "Next" not in said


@pytest.mark.parametrize("command", ["py", "check"])
def test_the_compat_setting_keeps_the_older_torch_as_the_flag_does(project, command):
    settings = LIBRARY["pyproject.toml"] + "[tool.migrate]\ncompat = 'pkg._compat'\n"
    project.write(LIBRARY | {"pyproject.toml": settings, "pkg/a.py": NEEDS_2_3_TO_FIX})
    for _ in range(2):  # the second may be answered from the cache
        said = project.run(command, ".").stdout
        assert "Held back 1 call" in said
        assert "if you can require" not in said


def test_a_failure_that_no_fix_mends_still_has_a_next_step(project):
    project.write({"a.py": "import no_such_package\nimport torch\n"})
    command = f"{sys.executable} a.py"
    result = project.run("repair", "--run", command)
    assert last_line(result).startswith("Next, mend what made the command fail, and then: ")
    assert last_command(result) == ["repair", ".", "--run", command]


@pytest.mark.parametrize(("package", "folder"), [("src/pkg", "src"), ("pkg", ".")])
def test_a_run_that_misses_the_projects_own_package_says_how_to_find_it(
    project, monkeypatch, package, folder
):
    project.write({f"{package}/__init__.py": "", "tests/a.py": "import pkg\n"})
    result = project.run("repair", "--run", f"{sys.executable} tests/a.py")
    assert last_line(result).startswith("Next, make your own pkg importable (`pip install -e .`, ")
    assert f"add `{folder}` to PYTHONPATH" in last_line(result)
    monkeypatch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
    assert project.run(*last_command(result)).exit_code == 0


def test_a_missing_package_is_not_taken_for_a_subpackage_of_its_name(project):
    project.write({"pkg/__init__.py": "", "pkg/viz/__init__.py": "", "a.py": "import viz\n"})
    result = project.run("repair", "--run", f"{sys.executable} a.py")
    assert last_line(result).startswith("Next, mend what made the command fail, and then: ")


@pytest.mark.torch
def test_a_failed_run_gives_the_advice_of_a_finding_once(project):
    project.write({"a.py": "import torch\ntorch.load('m.pkl')\n"})
    Path("m.pkl").write_bytes(pickle.dumps(argparse.Namespace(), protocol=2))
    said = project.run("repair", "--run", f"{sys.executable} a.py").stdout
    assert said.count("--trust-checkpoints writes") == 1
    assert re.search(r"\n    Why: torch.load refuses .* \(see above\)\.\n", said)


def test_a_level_for_selected_rules_is_not_passed_on_to_all(project):
    project.write({"a.py": "import torch\n"})
    result = project.run("check", "--select", "too-new-api", "--fail-on", "note")
    assert last_command(result) == ["repair", ".", "--unsafe-fixes", "--run", "COMMAND"]


def test_a_passed_check_counts_what_it_lets_through(project):
    project.write({"a.py": "import torch\ntorch.nn.init.xavier_uniform(w)\n"})
    said = project.run("check", "--fail-on", "error").stdout
    assert "The check passes, with 1 warning left.\n" in said


def test_a_passed_check_without_findings_speaks_of_none(project):
    project.write({"a.py": SCRIPTED})
    project.run("check", "--write-baseline")
    project.write({"a.py": "import torch\n"})
    result = project.run("check")
    assert "The check passes.\n" in result.stdout
    assert "--prune-baseline" in last_command(result)


def test_a_fix_is_suggested_only_for_the_named_files_that_need_it(project):
    project.write({"a.py": "import torch\n", "b.py": SCRIPTED, "sub/c.py": SCRIPTED})
    command = last_command(project.run("check", "./a.py", "b.py", "sub"))
    assert command == ["repair", "b.py", "sub", "--unsafe-fixes"]


def test_a_floor_is_raised_for_all_of_the_named_files(project):
    project.write(LIBRARY | {"pkg/a.py": NEEDS_2_3_TO_FIX, "pkg/b.py": "import torch\n"})
    command = last_command(project.run("check", "pkg/a.py", "pkg/b.py"))
    assert command[:3] == ["repair", "pkg/a.py", "pkg/b.py"]
    assert "--raise-floor" in command


def test_before_an_upgrade_the_fixes_that_suit_both_releases_come_first(project):
    deprecated = "import torch\ntorch.nn.init.xavier_uniform(w)\n"
    project.write({"requirements.txt": "torch==2.3.1\n", "a.py": SCRIPTED, "b.py": deprecated})
    command = last_command(project.run("check", "--newest-torch", "2.16"))
    assert command == ["repair", ".", "--newest-torch", "2.16"]
    assert last_line(project.run(*command)).startswith("Next, once you leave your pinned torch 2.3")


@pytest.mark.parametrize("command", ["check", "repair"])
@pytest.mark.parametrize(
    ("declared", "is_said"), [("==2.3.1", True), (">=2.3", False), ("==2.16.0", False)]
)
def test_before_an_upgrade_unsafe_fixes_wait_for_it(project, command, declared, is_said):
    project.write({"requirements.txt": f"torch{declared}\n", "a.py": SCRIPTED})
    result = project.run(command, "--newest-torch", "2.16")
    assert "--unsafe-fixes" in last_command(result)
    assert ("once you leave your pinned torch" in last_line(result)) == is_said


def test_a_run_keeps_all_of_the_named_files(project):
    project.write({"a.py": "import torch\n", "b.py": SCRIPTED})
    result = project.run("repair", "a.py", "b.py", "--run", f"{sys.executable} -c pass")
    assert last_command(result)[:3] == ["repair", "a.py", "b.py"]
    assert "--unsafe-fixes" in last_command(result)
