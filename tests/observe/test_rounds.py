"""The loop of `repair --run`, and its verdict."""

import os
import re
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from migrate.observe import command as commands
from tests.support import ROOT, lines

MAIN = f"{sys.executable} main.py"
TRUST = ["repair", "--trust-checkpoints", "--run", MAIN]

pytestmark = pytest.mark.usefixtures("packages")


def test_a_command_that_passes_runs_once(project):
    project.write({"main.py": lines("import torch|print('hello')")})
    result = project.run("repair", "--run", MAIN)
    assert result.exit_code == 0
    assert f"`{MAIN}` passed on torch 2.16." in result.stdout
    log = re.search(r"output is in (.*)\.", result.stdout)[1]
    with open(log) as file:
        assert file.read().count("hello") == 1


def test_each_failure_may_hide_the_next(project):
    body = "import torch|from torch._six import inf|torch.load('a')|torch.load('plain')|"
    project.write({"main.py": lines(body + "for f in 'a', 'b': torch.load('a')")})
    report = project.report(*TRUST)
    assert (report["run"]["passed"], report["run"]["rounds"]) == (True, 3)
    assert report["summary"]["fixed"] == 3
    assert project.read("main.py").count("load('a', weights_only=False)") == 2
    assert "torch.load('plain')" in project.read("main.py")


def test_the_same_code_in_another_statement_keeps_its_protection(project):
    body = "import torch|def f(p):|    torch.load(p)|    p = 'plain'|    torch.load(p)|f('a')"
    project.write({"main.py": lines(body)})
    assert project.run(*TRUST).exit_code == 0
    assert project.read("main.py") == lines(body.replace("(p)|", "(p, weights_only=False)|", 1))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("    ", "\t").rstrip().encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
)
def test_a_file_may_be_saved_in_any_way(project, saved):
    text = lines("import torch; é = torch.load('é')|if é:|    é = 'é' + torch.load('é')")
    project.write({"main.py": saved(text)})
    assert project.run(*TRUST).exit_code == 0
    mended = text.replace("load('é')", "load('é', weights_only=False)")
    assert (project.root / "main.py").read_bytes() == saved(mended)


def test_a_fix_that_does_not_cure_its_error_is_taken_back(project):
    text = lines("import torch|torch.load('a')|torch.load('hopeless')")
    project.write({"main.py": text})
    result = project.run(*TRUST)
    assert project.read("main.py") == text.replace("'a'", "'a', weights_only=False")
    assert result.exit_code == 1
    assert "Took back 1 repair:\n  main.py:3" in result.stderr
    assert "tried here and taken back" in result.stdout


def test_a_fix_that_only_changes_its_error_is_taken_back(project):
    text = lines("import torch|torch.load('a')|torch.load('corrupt')")
    project.write({"main.py": text})
    result = project.run(*TRUST)
    assert project.read("main.py") == text.replace("'a'", "'a', weights_only=False")
    assert "Took back 1 repair:\n  main.py:3" in result.stderr
    assert "tried here and taken back" in result.stdout


def test_a_fix_stays_if_only_a_package_is_missing_after_it(project):
    project.write({"main.py": lines("import torch|torch.load('of another package')")})
    assert "No module named 'models'" in project.run(*TRUST).stdout
    assert "weights_only=False" in project.read("main.py")


@pytest.mark.parametrize("cured", ["def test_a(): read('a')", "read('a')"])
def test_a_fix_that_helps_stays_though_a_test_fails_there_in_a_new_way(project, cured):
    tests = f"{cured}|def test_b(): read('corrupt')"
    project.write({"main.py": lines(f"import torch|def read(p): torch.load(p)|{tests}")})
    result = project.run(*TRUST[:-1], f"{sys.executable} -m pytest main.py")
    assert "It fails main.py::test_b\n" in result.stdout
    assert "weights_only=False" in project.read("main.py")


def test_the_rounds_have_a_limit(project, monkeypatch):
    monkeypatch.setattr("migrate.run.rounds.MOST_ROUNDS", 2)
    project.write({"main.py": lines("import torch|torch.load('a')|torch.load('b')")})
    result = project.run(*TRUST)
    assert result.exit_code == 1
    assert "in round 2, which is the limit" in result.stdout
    assert "torch.load('b')" in project.read("main.py")


@pytest.mark.parametrize("option", ["--diff", "--check"])
def test_a_dry_run_runs_once_and_writes_nothing(project, option):
    text = lines("import torch|open('ran', 'a').write('x')|torch.load('a')")
    project.write({"main.py": text})
    result = project.run(*TRUST, option)
    assert (result.exit_code, project.read("main.py"), project.read("ran")) == (1, text, "x")
    assert ("+torch.load('a', weights_only=False)" in result.stdout) == (option == "--diff")


def test_an_edit_during_the_run_is_kept(project):
    edit = "grep -q mine main.py || echo '# mine' >> main.py"
    project.write({"main.py": lines("import torch|from torch._six import inf|torch.load('a')")})
    project.run("repair", "--trust-checkpoints", "--run", f"{edit}; {MAIN}")
    assert "from math import inf" in project.read("main.py")
    assert project.read("main.py").endswith("# mine\n")


def test_an_error_that_the_command_never_reaches_still_fails_the_run(project):
    project.write(
        {"main.py": "import torch\n", "other.py": lines("import torch|torch.jit.load(p)")}
    )
    result = project.run("repair", "--run", MAIN)
    assert result.exit_code == 1
    assert "passed on torch 2.16.\n  It never ran into 1 error" in result.stdout
    assert "\n    other.py:2\n" in result.stdout


def test_what_is_not_the_doing_of_torch_is_kept_apart(project):
    body = (
        "import torch, logging|try: torch.Tensor().view(1)|except Exception: logging.exception('')"
    )
    project.write({"main.py": lines(f"{body}|1 / 0")})
    said = project.run("repair", "--run", MAIN).stdout
    assert re.search(
        r"Not torch's doing.*\n  ZeroDivisionError.*\n    main.py:4: 1 / 0\n"
        r".*torch's doing:\n  RuntimeError: shape '_' is invalid.*\n    main.py:2: ",
        said,
    )


def test_a_failed_assertion_is_not_said_to_be_unrelated_to_torch(project):
    project.write({"main.py": lines("import torch|assert len([]) == 1")})
    said = project.run("repair", "--run", MAIN).stdout
    assert "Failed assertions; torch may give another result now:\n  AssertionError" in said
    assert "Not torch's doing" not in said


def test_a_line_of_another_package_is_named_and_not_edited(project, packages):
    (packages / "oldlib.py").write_text("from torch._six import inf\n")
    (packages / "old_lib-1.2.dist-info").mkdir()
    (packages / "old_lib-1.2.dist-info/METADATA").write_text("Name: old-lib\nVersion: 1.2\n")
    (packages / "old_lib-1.2.dist-info/RECORD").write_text("oldlib.py,,\n")
    project.write({"main.py": "import oldlib\n"})
    (failure,) = project.report("repair", "--unsafe-fixes", "--run", MAIN)["run"]["failures"]
    assert (failure["package"], failure["line"], failure["from_torch"]) == ("old-lib 1.2", 1, True)
    assert "removed in torch 2.0" in failure["explanation"]
    assert (packages / "oldlib.py").read_text() == "from torch._six import inf\n"


def test_the_installed_copy_of_the_project_stands_for_it(project, packages):
    project.write(
        {"src/lib/io.py": lines("import torch|torch.load('a')"), "main.py": "import lib.io"}
    )
    command = f"cp -r src/lib {packages} && {MAIN}"
    assert project.run("repair", "--trust-checkpoints", "--run", command).exit_code == 0
    assert "weights_only=False" in project.read("src/lib/io.py")


def test_a_command_that_hides_from_the_observer_is_told_so(project):
    project.write({"main.py": "raise SystemExit('no luck')\n"})
    result = project.run("repair", "--run", f"{sys.executable} -I main.py")
    assert result.exit_code == 1
    assert "  | no luck" in result.stdout
    assert "No Python process was observed" in result.stdout


def test_a_command_that_is_not_found_is_not_blamed_on_the_observer(project):
    result = project.run("repair", "--run", "no-such-program")
    assert result.exit_code == 1
    assert "The shell did not find the command." in result.stdout
    assert "PYTHONPATH" not in result.stdout


CHOLESKY = lines("import torch|torch.cholesky(torch.Tensor())")


@pytest.mark.parametrize(
    ("options", "is_mended"),
    [([], False), (["--unsafe-fixes"], True), (["--unsafe-fixes", "--target-torch", "1.4"], False)],
)
def test_only_unsafe_fixes_leave_a_declared_torch_behind(project, options, is_mended):
    project.write({"main.py": CHOLESKY, "setup.py": "setup(install_requires=['torch==1.4.0'])"})
    result = project.run("repair", *options, "--run", MAIN)
    assert ("linalg" in project.read("main.py"), result.exit_code) == (is_mended, 1 - is_mended)
    assert "setup.py declares torch==1.4.0" in result.stdout
    assert ("Next, by hand: change torch==1.4.0 in setup.py" in result.stdout) == is_mended


def test_a_likely_break_that_is_not_reached_leaves_a_declared_torch_behind_too(project):
    text = lines("import torch|def f(m): return m.symeig()[0]")
    project.write({"main.py": text, "setup.py": "setup(install_requires=['torch>=1.4'])"})
    assert project.run("repair", "--unsafe-fixes", "--run", MAIN).exit_code == 0
    assert "torch.linalg.eigvalsh(m" in project.read("main.py")


def test_no_fix_stays_that_needs_a_newer_torch_than_the_command_has(project, packages):
    init = packages / "torch/__init__.py"
    init.write_text(init.read_text().replace("2.16.0", "1.7.1") + "cholesky = id\n")
    project.write({"main.py": CHOLESKY})
    assert project.report("repair", "--run", MAIN)["run"]["passed"]
    assert project.read("main.py") == CHOLESKY


def test_a_raised_requirement_stays_raised_in_later_rounds(project):
    setup = "setup(install_requires=['torch>=1.4'])\n"
    project.write({"main.py": lines("import torch|torch.load('a')"), "setup.py": setup})
    result = project.run(*TRUST, "--target-torch", "2.0", "--raise-floor")
    assert (result.exit_code, project.read("setup.py")) == (0, setup.replace("1.4", "2.0"))
    assert "Raised the requirement" in result.stdout


def test_a_compiler_message_is_matched_to_its_finding(project):
    project.write(
        {"csrc/a.cpp": "int a;\n#include <THC/THCBlas.h>\nvoid f() { THCudaBlas_Sgemm(s); }\n"}
    )
    message = "../tmp/csrc/a.cpp:3:12: error: THCudaBlas_Sgemm was not declared in this scope"
    (failure,) = project.report("repair", "--run", f"echo {message}; false")["run"]["failures"]
    assert (failure["path"], failure["line"], failure["from_torch"]) == ("csrc/a.cpp", 3, True)


def test_nothing_runs_unless_the_command_line_says_so(project):
    project.write({"a.py": "import torch\n", "migrate.toml": "run = 'touch ran'\n"})
    assert project.run("repair").exit_code == 2
    assert project.run("check", "--run", "touch ran").exit_code == 2
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_stops_every_process_of_the_command(project, number, status):
    project.write({"a.py": "from torch._six import inf\n"})
    command = "sleep 60 & echo $! > pid.tmp; mv pid.tmp pid; wait"
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(project.root.parent)}
    arguments = [sys.executable, "-m", "migrate", "repair", "--run", command]
    # A shell starts a background job with SIGINT ignored, and that would be handed down.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        arguments, env=environment, stderr=subprocess.DEVNULL, preexec_fn=listen
    ) as process:
        while not (project.root / "pid").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
    assert (process.returncode, project.read("a.py")) == (status, "from math import inf\n")
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", project.read("pid").strip()], capture_output=True
    )
    assert state.stdout.strip()[:1] in (b"", b"Z")
    assert not list(project.root.parent.glob("migrate-observer-*"))


def test_an_interrupt_while_the_command_starts_stops_it_too(project, monkeypatch, request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(partial(signal.signal, signal.SIGINT, handler))
    start = commands._start
    started = []

    def interrupted_start(*arguments):
        started.append(start(*arguments))
        signal.raise_signal(signal.SIGINT)
        return started[0]

    monkeypatch.setattr(commands, "_start", interrupted_start)
    with pytest.raises(KeyboardInterrupt):
        commands.run_observed("exec sleep 20", [], project.root / "log", print)
    assert started[0].poll() is not None


OWN = "class Own:|    def cholesky(self): return 'own'|"


@pytest.mark.parametrize("order", ["Own(), torch.Tensor()", "torch.Tensor(), Own()"])
def test_a_line_that_gets_two_classes_works_for_both(project, order):
    body = f"import torch|{OWN}assert sorted(m.cholesky() for m in ({order})) == ['dense', 'own']"
    project.write({"main.py": lines(body)})
    assert project.run("repair", "--unsafe-fixes", "--run", MAIN).exit_code == 0


def test_a_class_that_comes_only_after_the_failure_changes_the_fix(project):
    body = "import torch|def f(v): return 1 - v|f(torch.Tensor('bool'))|assert f(3) == -2"
    project.write({"main.py": lines(body)})
    result = project.run("repair", "--unsafe-fixes", "--run", MAIN)
    assert (result.exit_code, "return 1 - 1 * v" in project.read("main.py")) == (0, True)


def test_a_fix_that_would_break_the_other_class_is_taken_back(project):
    body = "import torch|def f(v): return v[0]|f(torch.Tensor(rank=0))|f([1])"
    project.write({"main.py": lines(body)})
    result = project.run("repair", "--unsafe-fixes", "--run", MAIN)
    assert (result.exit_code, project.read("main.py")) == (1, lines(body))
    assert "values of another kind" in result.stdout


@pytest.mark.parametrize("call", ["m.cholesky()", "torch.cholesky(m)"])
@pytest.mark.parametrize(
    ("guard", "is_a_fault"),
    [
        ("try: {}|except Exception: pass", True),
        ("try: {}|except RuntimeError: m = None", True),
        ("try: {}|except RuntimeError: torch.linalg.cholesky(m)", False),
        ("with unittest.TestCase().assertRaises(RuntimeError): {}", False),
    ],
)
def test_the_error_of_a_removed_function_may_be_swallowed(project, call, guard, is_a_fault):
    text = lines(f"import torch, unittest|m = eval('torch.Tensor()')|{guard.format(call)}")
    project.write({"main.py": text})
    assert project.run("repair", "--unsafe-fixes", "--run", MAIN).exit_code == 0
    assert (call not in project.read("main.py")) == is_a_fault


def test_a_cause_names_the_tests_that_it_fails(project):
    body = "import torch|def f(): torch.Tensor().view(1)|def test_a(): f()|def test_b(): f()"
    project.write({"test_it.py": lines(body)})
    result = project.run("repair", "--run", f"{sys.executable} -m pytest")
    assert "It fails 2 tests, such as test_it.py::test_a\n" in result.stdout


@pytest.mark.parametrize("runner", ["pytest main.py", "unittest main"])
def test_the_error_of_a_child_process_belongs_to_the_test_that_started_it(project, runner):
    main = (
        "import subprocess, sys, unittest|class T(unittest.TestCase):|"
        "    def test_a(self): subprocess.run([sys.executable, 'expected.py'])|"
        "    def test_b(self): subprocess.run([sys.executable, 'child.py'], check=True)"
    )
    failing = lines("import torch|torch.Tensor().view(1)")
    project.write({"main.py": lines(main), "child.py": failing, "expected.py": failing})
    (failure,) = project.report("repair", "--run", f"{sys.executable} -m {runner}")["run"][
        "failures"
    ]
    (test,) = failure["tests"]
    assert (failure["path"], test.endswith("test_b")) == ("child.py", True)


def test_an_expected_error_with_another_text_is_not_mended(project):
    text = lines(
        "import logging, pytest, torch|def test_it():|"
        "    with pytest.raises(Exception, match='Old'):|"
        "        try: torch.load('a')|        except Exception: logging.exception(''); raise"
    )
    project.write({"main.py": text})
    (failure,) = project.report(*TRUST[:-1], f"{sys.executable} -m pytest main.py")["run"][
        "failures"
    ]
    assert (failure["from_torch"], project.read("main.py")) == (True, text)
    assert "rewords its errors" in failure["explanation"]


def test_a_deprecation_on_the_same_line_explains_no_error(project):
    project.write({"main.py": lines("import torch|torch.Tensor().view(1), torch.range(0, 1)")})
    (failure,) = project.report("repair", "--run", MAIN)["run"]["failures"]
    assert (failure["from_torch"], failure["explanation"]) == (True, None)


def test_the_next_step_after_a_failure_that_the_baseline_hides(project):
    project.write({"main.py": lines("from torch._six import inf")})
    project.run("check", "--write-baseline")
    last = project.run("repair", "--run", MAIN).stdout.splitlines()[-1]
    assert last.startswith("Next, to repair what the baseline hides: ")
    assert "--no-baseline" in last
