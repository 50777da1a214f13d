import errno
import os

import pytest

from migrate.run import workers
from tests.support import LEGACY, PRIVATE, PUBLIC


def test_mode_and_links_are_kept(project):
    project.write({"real.py": PRIVATE})
    os.chmod("real.py", 0o751)
    os.utime("real.py", (1, 1))
    os.symlink("real.py", "link.py")
    project.run("py", "link.py")
    assert (os.readlink("link.py"), project.read("real.py")) == ("real.py", PUBLIC)
    assert os.stat("real.py").st_mode & 0o777 == 0o751
    assert os.stat("real.py").st_mtime > 1


def test_an_unchanged_file_is_not_rewritten(project):
    project.write({"a.py": "import torch\nf = torch._foreach_neg\n"})
    before = os.stat("a.py")
    project.run("py", ".")
    after = os.stat("a.py")
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_each_bad_file_gets_one_line_and_the_rest_are_done(project):
    project.write({"bad.py": PRIVATE + "(", "good.py": PRIVATE, "locked.py": PRIVATE})
    os.chmod("locked.py", 0o444)
    os.mkfifo("pipe.py")
    result = project.run("py", ".", "missing.py")
    assert result.exit_code == 2
    assert result.stderr.splitlines() == [
        "error: bad.py: invalid Python: '(' was never closed (line 3)",
        "error: locked.py: cannot write: the file is read-only",
        "error: missing.py: no such file or folder",
        "error: pipe.py: not a regular file",
    ]
    assert [project.read(f"{name}.py") for name in ("bad", "good", "locked")] == [
        PRIVATE + "(",
        PUBLIC,
        PRIVATE,
    ]


def test_a_file_over_the_limit_is_refused(project):
    project.write({"a.cu": LEGACY + " " * 20 * 1024 * 1024})
    assert project.run("cpp", ".").stderr == "error: a.cu: larger than the limit of 20 MiB\n"


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failed_write_leaves_the_old_file_and_no_other(project, monkeypatch, failure, status):
    def fail(descriptor):
        raise failure

    project.write({"src/a.py": PRIVATE})
    monkeypatch.setattr(os, "fsync", fail)
    assert project.run("py", "src").exit_code == status
    assert (os.listdir("src"), project.read("src/a.py")) == (["a.py"], PRIVATE)


def test_an_edit_during_the_run_is_not_overwritten(project, monkeypatch):
    project.write({"a.py": PRIVATE})
    monkeypatch.setattr(os, "fsync", lambda descriptor: project.write({"a.py": "edited"}))
    assert "a.py: changed by something else" in project.run("py", ".").stderr
    assert project.read("a.py") == "edited"


def test_workers_give_the_same_report(project, monkeypatch):
    monkeypatch.setattr(workers, "_BYTES_PER_BATCH", 50)
    monkeypatch.setattr(workers, "_BYTES_PER_WORKER", 1)
    project.write({f"{number}.py": PRIVATE + "(" * (number == 2) for number in range(5)})
    one, many = (project.report("py", ".", "--check", "--jobs", jobs) for jobs in (1, 3))
    assert one == many
    assert one["summary"]["changed"] == 4


def crash_on_b(task, request, migrate_file=workers._read_and_migrate):
    return os._exit(1) if task.name == "b.py" else migrate_file(task, request)


def test_a_worker_that_dies_costs_one_file(project, monkeypatch):
    monkeypatch.setattr(workers, "_BYTES_PER_WORKER", 1)
    monkeypatch.setattr(workers, "_read_and_migrate", crash_on_b)
    project.write(dict.fromkeys(["a.py", "b.py", "c.py"], PRIVATE))
    result = project.run("py", ".", "--jobs", "2")
    assert result.stderr == "error: b.py: the process that was reading it crashed\n"
    assert [project.read(f"{name}.py") for name in "abc"] == [PUBLIC, PRIVATE, PUBLIC]
