"""Giving a suspect its old result for a round, to see whether that cures a failing test."""

import sys

import pytest

from tests.support import lines

PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"
REPAIR = ["repair", "--unsafe-fixes", "--run"]

# The optimizer is another package's, so that `zero_grad` is no method of the project.
OPTIMIZER = lines(
    "class Optimizer:|    def zero_grad(self, set_to_none=True):|"
    "        self.grad = None if set_to_none else 0"
)
LIBRARY = lines(
    "import torch|def used(o):|    o.zero_grad()|    return o|def other(o):|    o.zero_grad()"
)
MENDED = LIBRARY.replace("zero_grad()", "zero_grad(set_to_none=False)", 1)
IMPORTS = "from lib import other, used|from optimizers import Optimizer|"
WANTS_ZERO = "def test_zero(): assert used(Optimizer()).grad == 0|"


@pytest.fixture(autouse=True)
def _library(project, packages):
    (packages / "optimizers.py").write_text(OPTIMIZER)
    project.write({"lib.py": LIBRARY})


def test_only_the_suspect_that_a_cured_test_ran_keeps_its_fix(project):
    unrelated = "def test_other(): other(Optimizer()); assert False"
    project.write({"test_it.py": lines(IMPORTS + WANTS_ZERO + unrelated)})
    result = project.run(*REPAIR, PYTEST)
    assert (result.exit_code, project.read("lib.py")) == (1, MENDED)
    assert "Trying 2 repairs" in result.stderr
    assert "Took back 1 repair:\n  lib.py:6" in result.stderr


def test_a_trial_that_breaks_another_test_is_undone(project):
    wants_none = "def test_none(): assert used(Optimizer()).grad is None"
    project.write({"test_it.py": lines(IMPORTS + WANTS_ZERO + wants_none)})
    report = project.report(*REPAIR, PYTEST)
    assert (project.read("lib.py"), report["findings"]) == (LIBRARY, [])
    assert [failure["tests"] for failure in report["run"]["failures"]] == [
        ["test_it.py::test_zero"]
    ]


def test_a_suspect_in_a_module_of_tests_is_found_from_the_traceback(project):
    body = "def test_it():|    o = Optimizer()|    o.zero_grad()|    assert vars(o)['grad'] == 0"
    project.write({"test_it.py": lines(IMPORTS + body)})
    assert project.run(*REPAIR, PYTEST).exit_code == 0
    assert "o.zero_grad(set_to_none=False)" in project.read("test_it.py")
    assert project.read("lib.py") == LIBRARY


@pytest.mark.parametrize(
    ("last_line", "rounds", "library"),
    [
        ("used(Optimizer()).grad + 1", 2, MENDED),
        ("assert used(Optimizer()) is None", 3, LIBRARY),
        ("used(Optimizer()); 1 / 0", 1, LIBRARY),
        ("used(Optimizer())", 1, LIBRARY),
    ],
)
def test_a_script_is_one_test(project, last_line, rounds, library):
    project.write({"main.py": lines(IMPORTS + last_line)})
    report = project.report(*REPAIR, f"{sys.executable} main.py")
    assert (report["run"]["rounds"], project.read("lib.py")) == (rounds, library)


def test_without_unsafe_fixes_the_suspect_is_only_named(project):
    project.write({"main.py": lines(IMPORTS + "assert used(Optimizer()).grad == 0")})
    report = project.report("repair", "--run", f"{sys.executable} main.py")
    assert (report["run"]["rounds"], project.read("lib.py")) == (1, LIBRARY)
    assert [(found["path"], found["rule"]) for found in report["findings"]] == [
        ("lib.py", "changed-result")
    ]


def test_a_project_for_a_newer_torch_has_no_trial(project):
    main = lines(IMPORTS + "assert used(Optimizer()).grad == 0")
    project.write({"main.py": main, "requirements.txt": "torch>=2.0\n"})
    report = project.report(*REPAIR, f"{sys.executable} main.py")
    assert (report["run"]["rounds"], project.read("lib.py")) == (1, LIBRARY)


def test_the_curing_suspects_of_a_harmful_trial_are_tried_alone(project):
    hopeless = "def test_other(): other(Optimizer()); assert False|"
    wants_none = "def test_none():|    o = Optimizer()|    other(o)|    assert o.grad is None"
    project.write({"test_it.py": lines(IMPORTS + WANTS_ZERO + hopeless + wants_none)})
    report = project.report(*REPAIR, PYTEST)
    assert project.read("lib.py") == MENDED
    assert [failure["tests"] for failure in report["run"]["failures"]] == [
        ["test_it.py::test_other"]
    ]


def test_an_error_that_a_test_misses_counts_as_a_failed_assertion(project):
    misses = "def test_it():|    with pytest.raises(ZeroDivisionError):|"
    misses += "        1 / (used(Optimizer()).grad is None)|"
    gives_up = "def test_other(): pytest.fail('no tensor')"
    project.write({"test_it.py": lines("import pytest|" + IMPORTS + misses + gives_up)})
    result = project.run(*REPAIR, PYTEST)
    assert project.read("lib.py") == MENDED
    assert "Failed assertions" in result.output
    assert "It fails test_it.py::test_other" in result.output


def test_only_a_test_gets_a_trial_of_a_method_that_the_project_has_too(project):
    body = "def test_it():|    o = Optimizer()|    o.zero_grad()|    assert o.grad == 0|"
    wrapper = lines("class Wrapper:|    def zero_grad(self): pass")
    project.write({"test_it.py": lines(IMPORTS + body + WANTS_ZERO), "wrapper.py": wrapper})
    project.run(*REPAIR, PYTEST)
    assert "o.zero_grad(set_to_none=False)" in project.read("test_it.py")
    assert project.read("lib.py") == LIBRARY


@pytest.mark.parametrize(("wanted", "method"), [("2", "get_lr"), ("3", "get_last_lr")])
def test_a_guess_is_withdrawn_only_if_that_cures_a_test(project, packages, wanted, method):
    scheduler = "class Scheduler:|    get_lr = lambda self: 2|    get_last_lr = lambda self: 1"
    (packages / "schedulers.py").write_text(lines(scheduler))
    rates = "import torch|def rate(scheduler): return scheduler.{}()|"
    rates += "def unused(scheduler): return scheduler.{}()"
    test = "from rates import rate|from schedulers import Scheduler|"
    test += f"def test_it(): assert rate(Scheduler()) == {wanted}"
    project.write(
        {
            "requirements.txt": "torch>=1.3\n",
            "rates.py": lines(rates.format("get_lr", "get_lr")),
            "test_it.py": lines(test),
        }
    )
    project.run(*REPAIR, PYTEST)
    assert project.read("rates.py") == lines(rates.format(method, "get_last_lr"))


@pytest.mark.parametrize(
    ("assertion", "kinds"),
    [
        ("len(caught) == 0", ["AssertionError", "FutureWarning"]),
        ("not recwarn.list", ["AssertionError", "FutureWarning"]),
        ("caught is None", ["AssertionError"]),
        ("len(caught) == 1", []),
    ],
)
def test_a_warning_is_a_cause_if_a_failed_assertion_counts_it(project, assertion, kinds):
    test = "import torch, warnings|def test_it(recwarn):|    torch.Tensor().old()|"
    test += "    with warnings.catch_warnings(record=True) as caught:|"
    test += "        warnings.simplefilter('always')|        torch.Tensor().old()|"
    project.write({"test_it.py": lines(f"{test}    assert {assertion}")})
    failures = project.report(*REPAIR, PYTEST)["run"]["failures"]
    assert sorted(failure["kind"] for failure in failures) == kinds
