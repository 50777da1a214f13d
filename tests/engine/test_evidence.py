"""What the engine asks of every safe fix, in every language."""

import json
import random

import pytest
from click.testing import CliRunner

from migrate.cli import main

SOURCES = {
    "op.py": "import torch\n\n\ndef root(a):\n    return torch.cholesky(a)\n",
    "op.cpp": "#include <ATen/ATen.h>\nlong rank(at::IntList sizes) { return sizes.size(); }\n",
}


@pytest.fixture
def safety(tmp_path, monkeypatch):
    """Gives the safety of the one fix in a source, in a project with some more files."""

    def of(source, others):
        (tmp_path / ".git").mkdir()
        for name, text in {source: SOURCES[source], **others}.items():
            (tmp_path / name).write_text(text.replace("FILE", source), encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        result = CliRunner().invoke(main, ["check", source, "--format", "json"])
        (finding,) = json.loads(result.stdout)["findings"]
        return finding["fix"]

    return of


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("sum.sh", "sha256sum FILE > id\n"),
        ("count.sh", 'for name in a FILE; do\n  wc -c "$name"\ndone\n'),
        ("edit.sh", "A=FILE\nB=$A\nsed -i 3d \\\n  ${B}\n"),
        ("SHA256SUMS", f"# pinned\nSHA256 (src/FILE) = {'a' * 64}\n"),
        ("pins.json", f'{{"FILE": "{"a" * 64}"}}'),
        ("local.diff", "*** a/FILE\n--- b/FILE\n"),
        ("make.sh", "generate > FILE\n"),
        ("Makefile", "SOURCE := FILE\nid:\n\tcat $(SOURCE) | md5sum\n"),
        ("CMakeLists.txt", "set(SOURCE FILE)\nfile(SHA256 ${SOURCE} ID)\n"),
        ("show.py", "def show(name):\n    print(open(name).read())\n\n\nshow('FILE')\n"),
        ("show.py", "import pathlib\npath = pathlib.Path('.') / 'FILE'\nprint(path.read_text())\n"),
        ("show.py", "import subprocess\nsubprocess.run(['grep', '-c', 'a', 'FILE'])\n"),
        ("show.py", "import os\nos.system('tail -n 1 FILE')\n"),
    ],
)
def test_a_reader_of_the_text_makes_any_fix_unsafe(safety, source, script, text):
    assert safety(source, {script: text}) == "unsafe"


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("run.sh", "run FILE | grep loss > log\n"),
        ("run.sh", "# cat FILE\nrun FILE\n"),
        ("run.sh", "cat other_FILE\n"),
        ("notes.txt", f"cat FILE\nhttps://example.org/blob/{'a' * 40}/FILE\n"),
        ("build.py", "about = open('README.md').read()\nbuild(['FILE'], about)\n"),
    ],
)
def test_a_script_that_only_runs_or_builds_the_file_is_harmless(safety, source, script, text):
    assert safety(source, {script: text}) == "safe"


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ("except RuntimeError:\n    size = None", "unsafe"),
        ("except Exception:\n    size = None", "unsafe"),
        ("except RuntimeError:\n    raise SystemExit", "safe"),
        ("except OSError:\n    size = None", "safe"),
    ],
)
def test_a_handler_counts_through_any_chain_of_callers(safety, handler, expected):
    others = {
        "middle.py": "from op import root\n\n\ndef size_of(a):\n    return root(a).sum()\n",
        "top.py": f"import middle\n\ntry:\n    size = middle.size_of(1)\n{handler}\n",
    }
    assert safety("op.py", others) == expected


@pytest.mark.parametrize(
    ("scripted", "expected"), [("load(name)", "unsafe"), ("torch.nn.Linear(2, 2)", "safe")]
)
def test_an_unknown_module_that_is_scripted_may_be_any(safety, scripted, expected):
    others = {
        "net.py": "import op\nclass Net:\n    def forward(self, a):\n        return op.root(a)\n",
        "export.py": f"import torch\n\ntorch.jit.script({scripted})\n",
    }
    assert safety("op.py", others) == expected


@pytest.mark.parametrize("override", ["__torch_function__", "__torch_dispatch__"])
def test_a_repair_minds_a_class_that_takes_over_torchs_functions(safety, override):
    lazy = f"class Lazy:\n    def {override}(cls, function, *rest):\n        return function\n"
    assert safety("op.py", {"lazy.py": lazy}) == "unsafe"


@pytest.mark.parametrize("seed", range(20))
def test_no_text_around_a_command_hides_it(safety, seed):
    pieces = ["set(", "for a in ", "A=", "$A", "${", "'", '"', "|", ">", "sed ", "file(READ "]
    noise = "".join(random.Random(seed).choices([*pieces, " ", "\\\n", "\r\n", "\xe9"], k=200))
    assert safety("op.py", {"run.sh": f"{noise} )\n\ngrep a FILE\n"}) == "unsafe"
