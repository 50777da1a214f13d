"""The real command, killed, starved and raced. Each file ends wholly old or wholly new."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import LEGACY, PRIVATE, PUBLIC, notebook

resource = pytest.importorskip("resource", reason="needs POSIX")

COMMAND = [sys.executable, "-m", "migrate"]
PADDING = "# padding\n" * 1000
MIB = 1 << 20


def start(*arguments, limit=None, command=COMMAND, **options):
    return subprocess.Popen(
        [*command, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        **options,
    )


def finish(process):
    """It returns only when the workers have gone too, as they share the pipes."""
    output, errors = process.communicate(timeout=60)
    assert b"Traceback" not in errors, errors.decode()
    return process.returncode, output.decode(errors="replace"), errors.decode(errors="replace")


def with_prelude(code):
    return [sys.executable, "-c", f"{code}; from migrate.__main__ import run; run()"]


@pytest.fixture
def tree(project):
    project.write({f"src/{number}.py": PRIVATE + PADDING for number in range(150)})
    return project


def states():
    texts = {path.read_text() for path in Path("src").glob("*.py")}
    return {{PRIVATE + PADDING: "old", PUBLIC + PADDING: "new"}[text] for text in texts}


def temporary_files():
    return list(Path("src").glob(".*"))


def wait_for_a_write(process):
    before = os.stat("src").st_mtime_ns
    while os.stat("src").st_mtime_ns == before and process.poll() is None:
        time.sleep(0.0005)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_stopped_while_writing(tree, name, jobs, seed):
    process = start("py", "src", "--jobs", jobs)
    wait_for_a_write(process)
    time.sleep(random.Random(seed).random() / 200)
    # A terminal interrupts the whole group; a kill of the main process must leave no worker.
    (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
    status, _, _ = finish(process)
    assert states() <= {"old", "new"}
    if name != "SIGKILL":
        assert status in (0, 128 + getattr(signal, name))
        assert temporary_files() == []
    assert finish(start("py", "src"))[0] == 0
    assert states() == {"new"}


def test_two_runs_at_once(tree):
    assert [finish(process)[0] for process in [start("py", "src"), start("py", "src")]] == [0, 0]
    assert (states(), temporary_files()) == ({"new"}, [])


def test_runs_that_add_to_one_compatibility_module_lose_nothing(project):
    ops = ["abs", "neg", "sqrt"]
    project.write({f"pkg/{op}.py": f"import torch\ntorch._foreach_{op}(x)\n" for op in ops})
    project.write({"pkg/__init__.py": "", "main.py": "from pkg import abs, neg, sqrt\n"})
    runs = [start("py", f"pkg/{op}.py", "--compat", "pkg._foreach") for op in ops]
    assert [finish(process)[0] for process in runs] == [0, 0, 0]
    assert all(f"def {op}(" in project.read("pkg/_foreach.py") for op in ops)


def test_a_write_that_is_cut_short(tree):
    status, _, errors = finish(start("py", "src", limit=(resource.RLIMIT_FSIZE, 5000)))
    assert (status, states(), temporary_files()) == (2, {"old"}, [])
    assert "src/0.py: cannot write: File too large" in errors


def test_a_read_only_folder(project):
    project.write({"src/a.py": PRIVATE + PADDING})
    os.chmod("src/a.py", 0o666)
    os.chmod("src", 0o555)
    # Root writes anywhere, so it turns into another user just before it does.
    prelude = (
        "import os, shutil; from migrate.run.files import disk; real = disk.replace; "
        "disk.replace = lambda path, *texts: (os.geteuid() or os.seteuid(65534), "
        "real(path.relative_to(os.getcwd()), *texts))"
    )
    status, _, errors = finish(start("py", "src", "-q", command=with_prelude(prelude)))
    os.chmod("src", 0o755)
    assert (status, states(), temporary_files()) == (2, {"old"}, [])
    assert "a.py: cannot write: Permission denied" in errors


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_any_number_of_jobs_gives_the_same_output(tree, method):
    tree.write({"src/bad.py": PRIVATE + "(", "src/a.cu": LEGACY})
    command = with_prelude(f"import multiprocessing as m; m.set_start_method({method!r})")
    one, many = (finish(start("fix", "src", "--diff", "-j", j, command=command)) for j in "13")
    assert one == many
    assert one[1].count("\n+++ ") == 151


def test_a_closed_pipe_is_quiet(tree):
    process = start("py", "src", "--diff", "-q")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_no_utf8_locale_is_needed(project):
    project.write({"sé e/À.PY": f"# é\n{PRIVATE}", "migrate.toml": "# é\n", ".gitignore": "ü\n"})
    plain = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert finish(start("check", "--report", "html=é.html", env=plain))[0] == 1
    project.write({"pkg/__init__.py": "", "pkg/é.py": PRIVATE})
    assert finish(start("py", "pkg", "--compat", "pkg._compat", env=plain))[0] == 0
    assert finish(start("py", "sé e", "-v", env=plain))[0] == 0
    assert project.read("sé e/À.PY") == f"# é\n{PUBLIC}"


OPEN = 'AT_DISPATCH_ALL_TYPES(t, "f", [&] {\n'
HOSTILE = {
    "large source": ("a.cu", lambda: LEGACY + " " * 20 * MIB, 2, "limit of 20 MiB"),
    "large notebook": ("a.ipynb", lambda: notebook(PRIVATE) + b" " * 200 * MIB, 2, "of 200 MiB"),
    "nested": ("a.cu", lambda: OPEN * 65 + "});" * 65, 2, "limit of 64"),
    "binary": ("a.cu", lambda: LEGACY + "\0", 2, "binary"),
    "conflict": (
        "a.cu",
        lambda: "<<<<<<< a\n" * 30_000 + f"=======\n{LEGACY}>>>>>>> b",
        2,
        "merge",
    ),
    "no conflict": ("a.cu", lambda: "<<<<<<< a\n" * 30_000 + OPEN + ">>>>>>> b", 0, "no closing"),
    "Python 2": ("a.py", lambda: PRIVATE + "print 'a'\n", 2, "invalid Python"),
    "cut off": ("a.ipynb", lambda: notebook(PRIVATE)[:-40], 2, "not a valid notebook"),
    "bad cell": ("a.ipynb", lambda: notebook(PRIVATE).replace(b'"code"', b"1"), 2, "cell_type"),
    "unclosed": ("a.cu", lambda: OPEN.strip() * 50_000, 0, "Left 50,000 calls"),
    "unclosed Python": ("a.py", lambda: "torch._foreach_neg(" * 50_000, 2, "invalid Python"),
    "crashes libcst": ("a.py", lambda: PRIVATE + "x+" * 20_000 + "x ?", 2, "a.py: "),
    "crashes clang": ("a.cu", lambda: "a<" * 5000 + "!" * 5000 + OPEN, 0, "no closing"),
}


@pytest.mark.parametrize(("name", "make", "status", "part"), HOSTILE.values(), ids=list(HOSTILE))
def test_hostile_input_within_2_gib_and_a_minute(project, name, make, status, part):
    project.write({name: make()})
    before = os.stat(name)
    result = finish(start("fix", ".", limit=(resource.RLIMIT_AS, 2048 * MIB)))
    assert (result[0], os.stat(name).st_ino) == (status, before.st_ino)
    assert part in result[1] + result[2]


@pytest.mark.parametrize(("tail", "status"), [("", 0), (LEGACY, 2)], ids=["no hit", "hit"])
def test_a_file_larger_than_the_memory(project, tail, status):
    with open("a.cu", "wb") as file:
        file.seek(600 * MIB)
        file.write(f"\n{tail}".encode())
    assert finish(start("cpp", ".", limit=(resource.RLIMIT_AS, 500 * MIB)))[0] == status
