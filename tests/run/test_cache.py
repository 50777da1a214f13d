"""The result cache saves parsing, and never changes what a run prints or writes."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import migrate
from migrate.project import cache_folder
from migrate.py.model.graph.mentions import Summarised
from migrate.run import migration
from migrate.run.buffers import Buffer
from migrate.run.cache.serialising import dumps, loads
from tests.support import LEGACY, PRIVATE, PUBLIC, notebook

REDEFINITION = "#define AT_DISPATCH_FLOATING_TYPES(...)\n"
GUARDED = "import torch\nfrom pkg.flags import NEW\nif NEW:\n    torch._foreach_neg_(xs)\n"
IS_NEW = "import torch\nNEW = torch.__version__ >= '2.15'\n"
SURVIVES = "try:\n    from pkg.deep import NEW\nexcept ImportError:\n    NEW = False\n"
# The texts that each file can have. None stands for no file.
CHOICES = {
    "pkg/__init__.py": ["", None],
    "pkg/a.py": [GUARDED, PRIVATE, PUBLIC, "def broken(:\n" + PRIVATE],
    "pkg/b.py": [GUARDED, "from torch import _foreach_neg_\n_foreach_neg_(é)\n"],
    "pkg/user.py": [None, "from pkg.b import _foreach_neg_\n"],
    "pkg/flags.py": ["from pkg.deep import NEW\n", SURVIVES, IS_NEW, None],
    "pkg/deep.py": [IS_NEW, "NEW = True\n", None],
    "cells.ipynb": [notebook(PRIVATE), notebook("!pip install torch==2.1", PRIVATE)],
    "csrc/a.cu": [f'#include "outer.h"\n{LEGACY}', LEGACY, None],
    "csrc/part.h": [LEGACY, None],
    "csrc/whole.cpp": ['#include "part.h"\n', f'{REDEFINITION}#include "part.h"\n'],
    "csrc/outer.h": ['#include "inner.h"\n', "", None],
    "include/inner.h": ["", REDEFINITION, None],
    ".clang-format": [None, "ColumnLimit: 50\n"],
    "requirements.txt": ["-r base.txt\n", "torch>=2.1\n", "torch>=2.15\n", None],
    "base.txt": ["torch>=2.3\n", "torch>=2.15\n", None],
    "pkg/environment.yml": [None, None, "dependencies: [", "dependencies:\n- pytorch=2.15\n"],
    "migrate.toml": [
        None,
        "unsafe-fixes = true",
        'ignore = "legacy-dispatch"',
        'compat = "pkg._c"',
    ],
}
FIRST = {name: texts[0] for name, texts in CHOICES.items() if texts[0] is not None}
COMMANDS = [
    ["check", "-v"],
    ["check", "--format", "json"],
    ["check", "--format", "html"],
    ["check", "--format", "sarif", "--target-torch", "2.15"],
    ["fix", ".", "--diff"],
    ["repair", ".", "--check"],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("MIGRATE_NO_CACHE")
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "results"


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that had no entry, in runs with the cache."""
    names, migrate_bytes = [], migration.migrate_bytes

    def noting(task, data, request):
        if request.project.uses_cache:
            names.append(Path(task.name).as_posix())
        return migrate_bytes(task, data, request)

    monkeypatch.setattr(migration, "migrate_bytes", noting)
    return names


def same_as_cold(project, *arguments):
    cached, cold = project.run(*arguments), project.run(*arguments, "--no-cache")
    assert (cached.exit_code, cached.output_bytes) == (cold.exit_code, cold.output_bytes)
    return cached.output


def command(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "migrate", *arguments], stdout=subprocess.PIPE, **options
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_give_the_same_output_as_a_cold_run(project, parsed, seed):
    rng, outputs = random.Random(seed), set()
    project.write(FIRST)
    commands = rng.sample(COMMANDS, 2)
    for _ in range(20):
        name = rng.choice(list(CHOICES))
        if (text := rng.choice(CHOICES[name])) is None:
            (project.root / name).unlink(missing_ok=True)
        else:
            project.write({name: text})
        outputs.add(same_as_cold(project, *rng.choice(commands)))
    assert len(outputs) > 4
    assert parsed.count("cells.ipynb") < 20


@pytest.mark.parametrize("arguments", COMMANDS, ids=" ".join)
def test_a_second_run_parses_nothing(project, parsed, arguments):
    project.write(FIRST)
    project.run(*arguments)
    assert parsed
    parsed.clear()
    same_as_cold(project, *arguments)
    assert parsed == []


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        ({"pkg/a.py": PRIVATE}, ["pkg/a.py"]),
        ({"include/inner.h": REDEFINITION}, ["csrc/a.cu"]),
        ({"csrc/inner.h": REDEFINITION}, ["csrc/a.cu"]),
        ({"csrc/whole.cpp": CHOICES["csrc/whole.cpp"][1]}, ["csrc/part.h"]),
        ({"pkg/deep.py": "NEW = True\n"}, ["pkg/a.py", "pkg/b.py"]),
        ({"csrc/requirements.txt": "torch>=2.1\n"}, ["csrc/a.cu", "csrc/part.h"]),
        ({"other.h": REDEFINITION, "README.md": ""}, []),
    ],
)
def test_only_the_results_that_read_a_file_are_stale(project, parsed, edit, stale):
    project.write(FIRST)
    before = project.run("check", "-v").output
    parsed.clear()
    project.write(edit)
    after = same_as_cold(project, "check", "-v")
    assert {*stale} <= {*parsed} <= {*stale, *edit}
    assert after != before or not stale


@pytest.mark.parametrize("arguments", [("repair", "--diff"), ("fix", "--check", "--unsafe-fixes")])
def test_a_file_in_which_check_found_nothing_is_not_parsed_for_another_command(
    project, parsed, arguments
):
    project.write({"clean.py": "import torch\ntorch.ones(1)\n", "old.py": PRIVATE})
    project.run("check")
    parsed.clear()
    same_as_cold(project, *arguments, ".")
    assert parsed == ["old.py"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["repair", ".", "--check"], ["check"]),
        (["check", "--ignore", "private-foreach"], ["check"]),
        (["check", "--ignore", "private-foreach"], ["fix", ".", "--diff"]),
        (["check", "--target-torch", "2.15"], ["check", "--target-torch", "2.1"]),
    ],
)
def test_a_clean_result_does_not_serve_a_run_that_looks_for_more(project, first, second):
    project.write({"old.py": PRIVATE, "new.py": PUBLIC})
    project.run(*first)
    assert "foreach" in same_as_cold(project, *second)


def test_a_clean_result_does_not_show_that_fewer_rules_need_a_suppression(project):
    loop = "def f(xs: list[torch.Tensor]):\n    for x in xs:\n        x.mul_(2)\n"
    project.write({"a.py": f"# migrate: ignore-file\nimport torch\n{loop}"})
    assert "hides nothing" not in project.run("check", "--extend-select", "per-tensor-loop").output
    assert "hides nothing" in same_as_cold(project, "check")


def test_a_long_result_is_kept_apart_and_worked_out_again_if_it_is_lost(project, folder, parsed):
    project.write({"long.py": PRIVATE + "#" * 60_000, "short.py": PRIVATE})
    project.run("check")
    parsed.clear()
    same_as_cold(project, "check")
    assert parsed == []
    entries = folder.glob("*.entry")
    shelf, apart = sorted(entries, key=lambda entry: len(gzip.decompress(entry.read_bytes())))
    assert b"#" * 1000 not in gzip.decompress(shelf.read_bytes())
    apart.unlink()
    same_as_cold(project, "check")
    assert parsed == ["long.py"]


def test_a_deleted_file_leaves_the_cache(project, folder):
    project.write({"a.py": PRIVATE, "b.py": PRIVATE})
    project.run("check")
    (project.root / "b.py").rename(project.root / "c.py")
    project.run("check")
    (entry,) = folder.glob("*.entry")
    assert [*json.loads(gzip.decompress(entry.read_bytes()).split(b"\n")[1])] == ["a.py", "c.py"]


def test_a_search_is_made_again_only_if_a_module_that_it_may_find_has_changed(project, monkeypatch):
    searched = []
    replacements = Summarised.replacements
    monkeypatch.setattr(
        Summarised, "replacements", lambda *given: searched.append(given) or replacements(*given)
    )
    project.write(
        {"a.py": PRIVATE, "b.py": "x = 1\n", "c.py": "setattr(a, b, c)\n", "setup.py": ""}
    )
    before = project.run("check", "--format", "json").output
    assert searched
    searched.clear()
    project.write({"b.py": "x = 2\n"})
    assert project.run("check", "--format", "json").output == before
    assert not searched
    project.write({"b.py": "import torch\ntorch._foreach_neg_ = print\n"})
    assert '"fix": "safe"' in before
    assert '"fix": "safe"' not in same_as_cold(project, "check", "--format", "json")


def test_a_file_that_could_not_be_read_counts_as_read(project):
    project.write({"a.py": PRIVATE, "environment.yml": "dependencies: ["})
    before = same_as_cold(project, "check", "--target-torch", "2.15")
    project.write({"environment.yml": "dependencies:\n- pytorch=2.1\n"})
    assert same_as_cold(project, "check", "--target-torch", "2.15") != before


def test_a_baseline_is_written_and_obeyed(project):
    project.write({"a.py": PRIVATE})
    assert project.run("check").exit_code == 1
    project.run("check", "--write-baseline")
    assert project.run("check").exit_code == 0
    assert project.run("check", "--no-baseline").exit_code == 1


def test_what_is_written_to_a_source_is_worked_out_anew(project, parsed):
    for _ in range(2):
        project.write({"a.py": PRIVATE})
        project.run("fix", ".", "--check")
        parsed.clear()
        project.run("fix", ".")
        assert (parsed, project.read("a.py")) == (["a.py"], PUBLIC)


def test_no_cache_neither_reads_nor_writes(project, folder, monkeypatch):
    project.write({"a.py": PRIVATE})
    project.run("check", "--no-cache")
    assert not folder.parent.exists()
    project.run("check")
    monkeypatch.setattr(cache_folder.CacheFolder, "read", None)
    assert project.run("check", "--no-cache").exit_code == 1


@pytest.mark.parametrize("damage", ["empty", "cut", "flip", "swap", "folder", "other data"])
def test_a_damaged_entry_is_a_miss(project, folder, parsed, damage):
    project.write({"a.py": PRIVATE, "csrc/a.cu": LEGACY})
    project.run("check")
    entry, other = folder.glob("*.entry")
    data, middle = entry.read_bytes(), entry.stat().st_size // 2
    texts = {
        "cut": data[:-3],
        "flip": data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :],
        "swap": other.read_bytes(),
        "other data": gzip.compress(entry.stem.encode() + b'\n{"exec":["1"]}'),
    }
    entry.unlink()
    entry.mkdir() if damage == "folder" else entry.write_bytes(texts.get(damage, b""))
    parsed.clear()
    same_as_cold(project, "check")
    assert len(parsed) == 1


def test_a_cache_that_cannot_be_written_is_still_read(project, parsed, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError  # as root, no mode would

    project.write({"a.py": PRIVATE})
    project.run("check")
    project.write({"b.cu": LEGACY})
    monkeypatch.setattr(cache_folder, "open", refuse, raising=False)
    monkeypatch.setattr(os, "utime", refuse)
    same_as_cold(project, "check")
    assert parsed == ["a.py", "b.cu"]


def test_a_cache_folder_that_cannot_be_made_is_no_error(project, folder):
    folder.parent.write_text("")
    project.write({"a.py": PRIVATE})
    assert "private-foreach" in same_as_cold(project, "check")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_a_folder_that_others_can_write_is_ignored(project, folder, parsed):
    project.write({"a.py": PRIVATE})
    project.run("check")
    folder.chmod(0o777)
    same_as_cold(project, "check")
    assert parsed == ["a.py", "a.py"]


def test_runs_at_the_same_time_and_their_workers_share_it(project, parsed):
    padding = "# " + "x" * 80_000 + "\n"
    project.write({f"m{number}.py": PRIVATE + padding for number in range(6)})
    runs = [command("check", "--jobs", "2") for _ in range(2)]
    outputs = {run.communicate()[0].decode() for run in runs}
    assert outputs == {same_as_cold(project, "check", "--jobs", "2")}
    assert parsed == []


def test_a_new_process_finds_every_result_and_loads_no_rule(project):
    project.write(FIRST)
    command("check").communicate()
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = command("check", env=environment, stderr=subprocess.PIPE).communicate()[1]
    assert b"migrate.run.cache.results" in imports
    assert b"migrate.engine.rewrite" not in imports


def test_another_table_makes_every_entry_stale(project, folder, tmp_path):
    tool = tmp_path / "tool"
    shutil.copytree(Path(migrate.__file__).parent, tool / "migrate")
    project.write({"a.py": PRIVATE})
    for count in (1, 2):
        command("check", env=os.environ | {"PYTHONPATH": str(tool)}).communicate()
        assert len([*folder.glob("*.entry")]) == count
        with (tool / "migrate" / "rules" / "tables" / "foreach.toml").open("a") as table:
            table.write("# edited\n")


def test_old_entries_and_those_beyond_the_limit_are_pruned(project, folder, monkeypatch):
    project.write({"a.py": PRIVATE})
    project.run("check")
    for name, days in {"pruned": 2, "1.entry": 1, "2.entry": 2, "40.entry": 40}.items():
        (folder / name).touch()
        os.utime(folder / name, (0, time.time() - days * cache_folder.DAY))
    project.run("check")
    assert {path.name for path in folder.glob("?.entry")} == {"1.entry", "2.entry"}
    assert not (folder / "40.entry").exists()
    monkeypatch.setattr(cache_folder, "KEPT_BYTES", 2 * 4096)
    (folder / "pruned").unlink()
    project.run("check")
    assert [path.name for path in folder.glob("?.entry")] == ["1.entry"]


def test_an_entry_is_json_and_any_change_to_it_is_read_or_refused(project, folder):
    project.write({"a.py": PRIVATE})
    project.run("check")
    line = gzip.decompress(next(folder.glob("*.entry")).read_bytes()).decode().split("\n")[2]
    assert [*json.loads(line)] == ["FileResult"]
    assert dumps(loads(line)) == line
    rng, refused = random.Random(0), 0
    for _ in range(500):
        start, other = rng.randrange(len(line)), rng.randrange(len(line))
        try:
            loads(line[:start] + line[other : other + 8] + line[start + 8 :])
        except ValueError:
            refused += 1
    assert refused > 100


def test_many_findings_on_one_line_do_not_each_store_it(project, monkeypatch, tmp_path):
    monkeypatch.delenv("MIGRATE_NO_CACHE", raising=False)
    monkeypatch.setenv("MIGRATE_CACHE_DIR", str(tmp_path / "long"))
    project.write({"a.cpp": "AT_DISPATCH_ALL_TYPES(" * 1000 + "AT_CHECK(last);"})
    assert (
        "AT_CHECK(last);" in project.run("check", "--select", "legacy-dispatch,removed-name").stdout
    )
    stored = sum(path.stat().st_size for path in (tmp_path / "long").rglob("*") if path.is_file())
    assert 0 < stored < 1000 * 2000


@pytest.mark.parametrize("seed", range(2))
def test_an_editors_check_with_the_last_project_gives_what_a_fresh_one_does(project, seed):
    rng = random.Random(seed)
    project.write(FIRST)
    earlier = None
    reuses = 0
    for _ in range(25):
        name = rng.choice(list(CHOICES))
        if (text := rng.choice(CHOICES[name])) is None:
            (project.root / name).unlink(missing_ok=True)
        else:
            project.write({name: text})
        path = project.root / "pkg" / "a.py"
        buffer = Buffer(path, {path: rng.choice([GUARDED, PRIVATE])})
        again = buffer.check(earlier)
        fresh = buffer.check()
        assert dumps((again.diagnostics, again.error)) == dumps((fresh.diagnostics, fresh.error))
        reuses += again.project is earlier
        earlier = again.project
    assert 0 < reuses < 25
