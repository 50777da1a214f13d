"""`migrate range --installed`. In each source, `|` stands for a line break."""

import pytest

from tests.support import lines

PACKAGES = "env/lib/python3.11/site-packages"
SIX = "from torch._six import inf"
SCRIPT = "import torch|@torch.jit.script|def f(): pass"


def install(project, name, files, *requirements, version="1.0", newline="\n"):
    metadata = [f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requirements]
    record = [f"{file},," for file in files]
    info = f"{name}-{version}.dist-info"
    texts = {file: lines(text) for file, text in files.items()}
    texts |= {f"{info}/METADATA": "\n".join(metadata), f"{info}/RECORD": "\n".join(record)}
    project.write(
        {f"{PACKAGES}/{file}": text.replace("\n", newline) for file, text in texts.items()}
    )


def failures(project, *options):
    packages = project.report("range", "--installed", "env", *options)["packages"]
    return {package["name"]: package["failure"] for package in packages}


@pytest.mark.parametrize(
    ("init", "other", "fails"),
    [
        ("from . import other", SIX, True),
        ("from .other import *", SCRIPT, True),
        ("import lib.other as o", SIX, True),
        ("try: from . import other|except ImportError: pass", SCRIPT, True),
        ("import torch|assert torch.__version__.startswith('1.')", "", True),
        ("import torch", SIX, False),
        ("def f():|    from . import other", SIX, False),
        ("try: from . import other|except ImportError: pass", SIX, False),
        ("try: from . import other|except Exception: pass", SCRIPT, False),
        ("from typing import TYPE_CHECKING|if TYPE_CHECKING:|    from . import other", SIX, False),
        ("import torch|if torch.__version__ < '2':|    from . import other", SIX, False),
        ("from . import other", "import lib, torch|def f(): torch.symeig(a)", False),
    ],
)
def test_only_what_the_import_runs_counts(project, init, other, fails):
    install(project, "lib", {"lib/__init__.py": init, "lib/other.py": other}, "torch")
    result = project.run("range", "--installed", "env", "--torch", "2.16")
    assert result.exit_code == fails, result.stdout
    assert result.stdout.startswith("lib 1.0  imports on ")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_worst_come_first_and_a_dependency_passes_its_failure_on(project, newline):
    install(project, "a-fine", {"fine.py": "import torch"}, newline=newline)
    install(project, "b-pinned", {"pinned.py": "import torch"}, "torch==2.3.1+cpu", newline=newline)
    install(project, "c-user", {"user.py": "import s"}, "D_scripted", newline=newline)
    install(project, "d-scripted", {"s.py": SCRIPT}, "torch", newline=newline)
    install(project, "e-old", {"old.py": f"{SIX}|{SCRIPT}"}, "torch", newline=newline)
    install(project, "f-plain", {"plain.py": "def f():|    import torch"}, "torch; extra == 'a'")
    result = project.run("range", "--installed", "env")
    assert result.exit_code == 0
    assert result.stdout.splitlines()[:-1] == [
        "e-old 1.0       imports on 1.0 to 1.13; on 2.16 it fails at torch._six.inf, in old.py:1",
        "c-user 1.0      imports on 1.0 to 2.15; on 2.16 it fails at torch.jit.script, in s.py:2",
        "d-scripted 1.0  imports on 1.0 to 2.15; on 2.16 it fails at torch.jit.script, in s.py:2",
        "b-pinned 1.0    imports on 1.0 to 2.16, but requires torch==2.3.1+cpu",
        "a-fine 1.0      imports on 1.0 to 2.16",
        "Of 5 packages that need torch, 3 will fail to import on 2.16.",
    ]
    assert [name for name, failure in failures(project, "--torch", "2.9").items() if failure] == [
        "e-old"
    ]


def test_compiled_code_is_tied_to_the_installed_torch(project):
    install(project, "torch", {"torch/__init__.py": SIX}, version="2.3.1")
    install(
        project, "ops", {"ops/__init__.py": "", "ops/_C.so": "_ZN3c1010TensorImpl5sizes"}, "torch"
    )
    install(project, "stable", {"stable/__init__.py": "", "stable/_C.so": "aoti_torch_"}, "torch")
    install(project, "user", {"user.py": "import ops"}, "ops")
    compiled = {"name": "code that is compiled for torch 2.3", "path": "ops/_C.so", "line": None}
    assert failures(project) == {"ops": compiled, "user": compiled, "stable": None}
    assert not any(failures(project, "--torch", "2.3").values())


def test_eggs_editable_installs_and_damaged_metadata(project):
    install(project, "mine", {}, "torch", "not a requirement")
    origin = '{"url": "file:///src/mine", "dir_info": {"editable": true}}'
    files = {
        "mine-1.0.dist-info/direct_url.json": origin,
        "egg-2.egg-info/PKG-INFO": "Name: egg\nVersion: 2\n",
        "egg-2.egg-info/top_level.txt": "egg\n",
        "egg/__init__.py": SIX,
        "empty-1.dist-info/METADATA": b"\xff",
        "gone-1.dist-info/RECORD": "",
    }
    project.write({f"{PACKAGES}/{name}": text for name, text in files.items()})
    said = project.run("range", "--installed", "env").stdout
    assert "fails at torch._six.inf, in egg/__init__.py:1" in said
    assert "was not read; its source is in /src/mine" in said


@pytest.mark.parametrize("environment", ["env", "env/bin/python", PACKAGES])
def test_an_environment_may_be_named_in_several_ways_and_nothing_runs(project, environment):
    install(project, "lib", {"lib.py": f"open('ran', 'w')|{SIX}"})
    project.write({"env/bin/python": ""})
    assert project.run("range", "--installed", environment, "--torch", "2.0").exit_code == 1
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "--installed .",
        "--installed gone",
        "--installed env .",
        "--torch 2.9",
        "--installed env --torch 9.0",
    ],
)
def test_bad_usage(project, arguments):
    install(project, "lib", {"lib.py": SIX})
    assert project.run("range", *arguments.split()).exit_code == 2
