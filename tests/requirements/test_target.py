import pytest

from migrate.core.version import Target
from migrate.project.project import Project
from migrate.requirements.target import target_for
from tests.support import PRIVATE, PUBLIC, notebook

POETRY = "[tool.poetry.dependencies]\ntorch = %s"
LOCKED = '[[package]]\nname = "%s"\nversion = "%s"\n'
ASSERTS = "import torch\nassert [int(n) for n in torch.__version__.split('.')[:2]] >= [1, 8]\n"
UV_SOURCE = "[tool.uv.sources]\ntorch = %s"
RECIPE = (
    '{%% set oldest = "1.10" %%}\nrequirements:\n  host:\n    - pytorch 1.0\n  run:\n    %s\n'
    "test:\n  requires:\n    - pytorch 1.1\n"
)
DECLARATIONS = [
    (
        "pyproject.toml",
        "[project]\ndependencies = ['torchvision>=0.1', 'Torch[opt] >= 2.1']",
        "2.1",
    ),
    ("pyproject.toml", "[project]\ndependencies = ['torch']", None),
    (
        "pyproject.toml",
        "[project]\ndependencies = ['torch>=2.4; os_name==\"nt\"', 'torch>=2.10']",
        "2.4",
    ),
    (
        "pyproject.toml",
        "[project]\ndependencies = ['torch>=2.15']\noptional-dependencies.old = ['torch==1.13.1']",
        "1.13",
    ),
    ("pyproject.toml", "[dependency-groups]\ndev = [{include-group = 'a'}, 'torch~=2.2']", "2.2"),
    ("pyproject.toml", "[build-system]\nrequires = ['torch>2.0']", "2.0"),
    ("pyproject.toml", POETRY % "'^2.1'", "2.1"),
    ("pyproject.toml", POETRY % "'*'", None),
    ("pyproject.toml", POETRY % "{version = '2.3.1+cpu', source = 'a'}", "2.3"),
    ("pyproject.toml", POETRY % "[{version = '>=2.5,<3'}, {version = '~1.12 || ^2'}]", "1.12"),
    ("pyproject.toml", "[tool.poetry.group.a.dependencies]\ntorch = '>=2.2 <2.6'", "2.2"),
    ("setup.cfg", "[options]\ninstall_requires =\n  numpy\n  torch>=1.9  # why", "1.9"),
    ("setup.cfg", "[options.extras_require]\ngpu = numpy; torch>=2.0", "2.0"),
    ("setup.py", "raise SystemExit\nNEEDS = ['torch>=1.8']\nsetup(install_requires=NEEDS)", "1.8"),
    ("setup.py", "V = '1.13'\nsetup(install_requires=[f'torch>={V}'])", "1.13"),
    ("setup.py", "V = '1.13'\nsetup(install_requires=['torch>=' + V])", "1.13"),
    ("setup.py", "V = '1.13'\nsetup(install_requires=['torch>={}'.format(V)])", "1.13"),
    ("environment.yml", "dependencies:\n- pytorch[build=cuda118*]", None),
    ("environment.yml", "dependencies:\n- pytorch[version='>=2.1',build=cuda118*]", "2.1"),
    ("setup.py", "print 'old'\nsetup(install_requires=['torch>=0.4'])", "0.4"),
    ("setup.py", "# torch>=1.0\nerror('torch>=1.0 is needed')", None),
    ("requirements.txt", "# torch==1.0\ntorch==2.1.0+cu118 \\\n  --hash=sha256:0", "2.1"),
    ("requirements.txt", "\ufefftorch>=1.7.*\r\n", "1.7"),
    ("requirements.txt", "torch==2.*".encode("utf-16"), "2.0"),
    ("requirements.txt", "torch @ https://example.com/torch-2.2.0%2Bcpu-cp311-none-any.whl", "2.2"),
    (
        "requirements.txt",
        "torch>=2.15.0.dev1\ntorch-geometric>=1.0\npytorch-lightning==1.0",
        "2.15",
    ),
    ("requirements.txt", "torch<2.5,!=2.1", "2.4"),
    ("requirements.txt", "torch<2", "1.13"),
    ("requirements.txt", "torch<3", None),
    ("requirements.txt", "torch==1.13.1+cu117 -f https://example.org/wheels.html", "1.13"),
    ("requirements.txt", "torch (>=1.9)\t# why", "1.9"),
    ("requirements.txt", "pytorch=1.7.0=py3.8_cuda10.2_0\ntorchvision=0.8.1=py38", "1.7"),
    ("requirements.txt", "torch=1.7.0=pypi_0", "1.7"),
    ("requirements.txt", "torch @ git+https://example.org/pytorch/pytorch.git@v2.1.0", "2.1"),
    ("requirements.txt", "./wheels/intel_torch-1.0-py3-none-any.whl\ntorch_sparse==0.6", None),
    ("requirements/pytorch/base.txt", "torch >=2.1.0, <2.10.0", "2.1"),
    ("constraints.txt", "torch==2.3.1", "2.3"),
    ("requirements-docs.txt", "torch==2.9.1", None),
    ("pyproject.toml", "[tool.uv]\nconstraint-dependencies = ['torch<2.6']", "2.5"),
    ("pyproject.toml", "[tool.hatch.envs.old]\ndependencies = ['torch==2.0.1']", "2.0"),
    ("pyproject.toml", "[tool.pixi.pypi-dependencies]\ntorch = {version = '>=2.6'}", "2.6"),
    ("pyproject.toml", "[dependency-groups]\ndev = [{include-group = 'torch'}]", None),
    ("pyproject.toml", POETRY % "'<2 || >=2.15'", "1.13"),
    ("pixi.toml", "[dependencies]\npytorch = '>=2.4,<3'", "2.4"),
    ("pixi.toml", "[feature.gpu.target.linux-64.dependencies]\npytorch-gpu = '2.5.*'", "2.5"),
    ("Pipfile", "[packages]\ntorch = {version = '==2.2.1'}", "2.2"),
    ("Pipfile.lock", '{"default": {"torch": {"version": "==1.12.0"}}}', "1.12"),
    ("uv.lock", LOCKED % ("torch", "2.8.0+cpu") + LOCKED % ("torch", "2.4.1"), "2.4"),
    ("poetry.lock", LOCKED % ("timm", "1.0") + "[package.dependencies]\ntorch = '>=1'", None),
    ("pylock.toml", LOCKED.replace("package", "packages") % ("torch", "2.7.0"), "2.7"),
    ("pixi.lock", "- conda: https://example.org/pytorch-2.5.1-cpu_py312_1.conda", "2.5"),
    ("conda-lock.yml", "  url: https://example.org/pytorch-lightning-1.5.0-py_0.conda", None),
    ("uv.lock", "package = [{name = 'torch', version = '2.6.0'}]", "2.6"),
    ("uv.lock", '[[ package ]]\n  "name" = "torch"\n  version = "2.6.0"', "2.6"),
    ("pdm.lock", LOCKED % ("a", "1") + "summary = '''\n" + LOCKED % ("torch", "1") + "'''", None),
    ("poetry.lock", "not TOML, and about other packages", None),
    ("pixi.lock", "# was https://example.org/pytorch-1.9.0-0.conda\npackages: []", None),
    ("pixi.lock", "- {conda: a/pytorch-2.5.1-0.conda}\n- [a/pytorch-2.4.0-0.conda]", "2.4"),
    ("conda-lock.yml", 'url: "https://example.org/pytorch-\\\n  2.3.1-0.conda"', "2.3"),
    ("conda-linux-64.lock", "@EXPLICIT\nhttps://example.org/pytorch-2.2.0-0.conda#0f", "2.2"),
    ("env.yml", '"dependencies":\n- pytorch>=1.12', "1.12"),
    ("env.yml", "dependencies:\n- conda-forge::pytorch>=1.12", "1.12"),
    ("envs/gpu.yaml", "name: a\ndependencies:\n- pytorch=2.0", "2.0"),
    ("config.yaml", "model: {{ torch==1.0", None),
    ("environment.yml", "dependencies:\n- pytorch=*=*cuda118*", None),
    ("setup.py", ASSERTS, "1.8"),
    ("setup.py", ASSERTS + "setup(install_requires=['torch'])", "1.8"),
    ("setup.py", ASSERTS + "setup(install_requires=['torch>=2.1'])", "2.1"),
    ("setup.py", "import sys, torch\nif torch.__version__ < '2.4':\n  sys.exit('old')", "2.4"),
    ("setup.py", "import sys, torch\nassert sys.version_info >= (3, 9)", None),
    ("setup.py", "URL = 'https://example.org/torch-1.8.0-cp38.whl'\nsetup()", None),
    ("setup.py", "setup(install_requires=['torch @ https://a.org/torch-1.8.0-cp38.whl'])", "1.8"),
    ("setup.py", "R = []\nR.append('torch>=%d.%d' % (1, 9))\nsetup(install_requires=R)", "1.9"),
    ("requirements-dev.txt", "torch>=2.0,>=2.2", "2.2"),
    ("requirements/runtime.txt", "torch>=1.11", "1.11"),
    ("environment.yml", "dependencies:\n- pytorch::pytorch=1.12.1=py3.9_cuda11.3", "1.12"),
    ("environment.yml", "dependencies:\n- pytorch-cuda=11.8\n- pytorch >=2.0", "2.0"),
    ("environment.yml", "dependencies:\n- pytorch 2.1.* py3.9_0", "2.1"),
    ("environment.yaml", "dependencies:\n- pytorch\n- pip:\n  - torch==2.4.0", "2.4"),
    # torchvision and torchaudio
    ("requirements.txt", "torch\ntorchvision==0.14.1", "1.13"),
    ("requirements.txt", "torchaudio>=2.1", "2.1"),
    ("requirements.txt", "torchvision<0.15", "1.13"),
    ("requirements.txt", "torchvision\ntorchaudio>=0.1\ntorchvision-extra==0.5", None),
    ("requirements.txt", "torch>=1.8\ntorchvision>=0.19", "2.4"),
    ("requirements.txt", "torch>=1.8\ntorchvision>=0.19; os_name == 'nt'", "1.8"),
    ("requirements.txt", "torch>=2.4\ntorchvision>=0.10", "2.4"),
    ("requirements.txt", "torch>=2.15\ntorchvision==0.14.1", "1.13"),
    ("requirements.txt", "https://example.org/torchvision-0.4.2%2Bcpu-cp37-none-any.whl", "1.3"),
    ("environment.yml", "dependencies:\n- pytorch\n- pytorch::torchvision=0.9.1=py38", "1.8"),
    ("pyproject.toml", "[tool.poetry.dependencies]\ntorchvision = '^0.16'", "2.1"),
    ("setup.py", "setup(install_requires=['torch>=1.0', 'torchvision>=0.8'])", "1.7"),
    (
        "setup.py",
        "R = ['torch>=1.0']\nif GUI:\n  R += ['torchvision>=0.8']\nsetup(install_requires=R)",
        "1.0",
    ),
    # Docker
    ("Dockerfile", "FROM pytorch/pytorch:1.13.1-cuda11.6-cudnn8-runtime", "1.13"),
    ("Dockerfile", 'ARG V="1.8.1"\nfrom --platform=a pytorch/pytorch:${V}-cuda10.2 AS b', "1.8"),
    ("Dockerfile.rocm", "FROM rocm/pytorch:rocm6.1_py3.10_pytorch_release_2.1.2", "2.1"),
    ("Dockerfile", "FROM pytorch/pytorch:latest\n# RUN pip install torch==1.0", None),
    ("Dockerfile", "FROM nvidia/cuda:11.8.0-devel\nRUN echo 'or pip install torch==1.0 now'", None),
    ("gpu.dockerfile", "RUN apt update && \\\n  # why\n  pip3 install torch==2.2.0 && ls", "2.2"),
    ("Containerfile", 'RUN ["python", "-m", "pip", "install", "torch>=2.3"]', "2.3"),
    ("Dockerfile", "ENV T 2.5.1\nRUN --mount=type=cache uv pip install torch==$T", "2.5"),
    ("Dockerfile", "RUN <<END\n/opt/conda/bin/conda install -c pytorch pytorch=1.9\nEND", "1.9"),
    ("Dockerfile", "RUN pip install -r /tmp/not-copied.txt; pip install torch==${V:-2.6.0}", "2.6"),
    ("docker/gpu/Dockerfile", "FROM pytorch/pytorch:2.0.1-cuda11.7-cudnn8-devel", "2.0"),
    ("docker/requirements.txt", "torch==1.12.0", "1.12"),
    # other places
    ("env/gpu.yml", "dependencies:\n- pytorch=1.11", "1.11"),
    ("conda.recipe/meta.yaml", RECIPE % "- pytorch >={{ oldest }}  # [linux]", "1.10"),
    ("recipe/meta.yaml", RECIPE % "- pytorch =={{ environ['TORCH'] }}", None),
    ("recipe/recipe.yaml", RECIPE % "- if: linux\n      then: pytorch >=2.2", "2.2"),
    ("pixi.toml", "[package.target.unix.run-dependencies]\npytorch = '>=2.1'", "2.1"),
    ("pyproject.toml", UV_SOURCE % "{url = 'https://a.org/torch-2.1.0-cp310-none-any.whl'}", "2.1"),
    ("pyproject.toml", UV_SOURCE % "[{git = 'https://a.org/me/pytorch', tag = 'v2.3.0'}]", "2.3"),
    ("pyproject.toml", UV_SOURCE % "[{index = 'cpu', marker = 'a'}]", None),
    # setup.py
    ("setup.py", "dep = 'torch'\ndep += '>=1.8'\nsetup(install_requires=[dep])", "1.8"),
    (
        "setup.py",
        "V = {'torch': '1.9'}\nsetup(install_requires=[f'{k}>={V[k]}' for k in V])",
        "1.9",
    ),
    ("setup.py", "def needs():\n  return ['torch>=2.2']\nsetup(install_requires=needs())", "2.2"),
    (
        "setup.py",
        "def f():\n  V = '1.1'\nV = '2.3'\nsetup(install_requires=[f'torch>={V}'])",
        "2.3",
    ),
    # what is no floor
    ("requirements.txt", "git+https://example.org/someone/pytorch@v0.2", None),
    ("requirements.txt", "tool @ git+https://example.org/someone/pytorch@v0.2", None),
    ("requirements.txt", "git+https://example.org/someone/pytorch@v2.1.0#egg=torch", "2.1"),
    ("setup.py", "setup(dependency_links=['https://a.org/torch-1.7.0-cp36-none-any.whl'])", None),
    (
        "pyproject.toml",
        "[project]\ndependencies = ['torch>=2.4']\noptional-dependencies.a = ['torch>=2.0']",
        "2.4",
    ),
]


@pytest.mark.parametrize(("name", "content", "floor"), DECLARATIONS)
def test_floor(project, name, content, floor):
    project.write({name: content})
    found = target_for(Project(), project.root, Target()).floor
    assert (found and str(found.version)) == floor


@pytest.mark.parametrize(
    ("name", "content", "ceiling"),
    [
        ("pyproject.toml", "[project]\ndependencies = ['torch>=1.8,<2.6']", (2, 5)),
        ("pyproject.toml", "[project]\ndependencies = ['torch<2.6.1']", (2, 6)),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['torch<2.5; os_name==\"nt\"', 'torch']",
            None,
        ),
        ("pyproject.toml", "[project.optional-dependencies]\na = ['torch<2.5']", None),
        ("pyproject.toml", POETRY % "'~2.1'", (2, 1)),
        ("setup.py", "setup(install_requires=['torch==2.1.*'])", (2, 1)),
        ("setup.py", "setup(install_requires=['torch', 'torchvision==0.14.1'])", (1, 13)),
        ("setup.py", "setup(install_requires=['torch', 'torchvision==0.29.0'])", (2, 14)),
        ("setup.py", "setup(install_requires=['torch', 'torchvision==0.29.*'])", None),
        (
            "setup.py",
            "setup(install_requires=['torch', 'torchvision<0.15; os_name==\"nt\"'])",
            None,
        ),
        ("setup.py", "setup(install_requires=['torch<2'] + ['a'] * is_there('torch'))", (1, 999)),
        ("pyproject.toml", "[tool.poetry.dependencies]\ntorchvision = '^0.16'", (2, 1)),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['torch<2.6']\n"
            + POETRY % "[{platform = 'a', source = 'b'}]",
            (2, 5),
        ),
        ("requirements.txt", "torch==2.1.0", None),
        ("uv.lock", LOCKED % ("torch", "2.1.0"), None),
    ],
)
def test_ceiling(project, name, content, ceiling):
    project.write({name: content})
    found = target_for(Project(), project.root, Target()).ceiling
    assert (found and found.version) == ceiling


def test_the_lowest_bound_anywhere_wins_and_is_named(project):
    project.write(
        {
            "pyproject.toml": "[project]\ndependencies = ['torch>=2.15']",
            "requirements.txt": "-r ci/old.txt",
            "ci/old.txt": "-r ../requirements.txt\ntorch==2.2",
            "src/a.py": PRIVATE,
        }
    )
    result = project.run("py", "src")
    assert (result.exit_code, project.read("src/a.py")) == (0, PRIVATE)
    assert result.stdout.endswith(
        "Held back 1 call: the fix needs torch 2.15, and ci/old.txt declares torch==2.2.\n"
        "  src/a.py:2\n"
        "  To move now, add --target-torch 2.15, and change that pin by hand.\n"
        "Next, once you leave your pinned torch 2.2: "
        "migrate py src --target-torch 2.15\n"
    )


@pytest.mark.parametrize(("required", "floor"), [("torch>=2.0", "2.0"), ("torch==2.0.1", "1.13")])
def test_a_dockerfile_cannot_go_below_what_the_project_requires(project, required, floor):
    image = "RUN pip install torch==1.13.0"
    project.write({"requirements.txt": required, "docker/Dockerfile": image})
    assert str(target_for(Project(), project.root, Target()).floor.version) == floor


def test_each_file_follows_its_nearest_project_from_any_folder(project, monkeypatch):
    project.write(
        {
            "../requirements.txt": "torch==1.0",
            "old/requirements.txt": "torch>=2.0",
            "old/docs/requirements.txt": "torch",
            "old/docs/a.py": PRIVATE,
            "old/new/setup.py": "setup(install_requires=['torch>=2.15'])",
            "old/new/a.py": PRIVATE,
            "free/a.py": PRIVATE,
        }
    )
    monkeypatch.chdir("old")
    project.run("py", "..")
    results = [project.read(f"{folder}/a.py") for folder in ("old/docs", "old/new", "free")]
    assert results == [PRIVATE, PUBLIC, PUBLIC]


def test_the_flag_beats_the_settings_which_beat_the_requirements(project):
    project.write({"requirements.txt": "torch>=2.0", "a.py": PRIVATE})
    assert project.run("py", ".", "--check").exit_code == 0
    project.write({"migrate.toml": "target-torch = '2.15'"})
    assert project.run("py", ".", "--check").exit_code == 1
    assert project.run("py", ".", "--check", "--target-torch", "2.14").exit_code == 0


def test_an_upper_bound_alone_holds_back_what_it_excludes(project):
    project.write({"setup.py": "setup(install_requires=['torch<2.5'])", "a.py": PRIVATE})
    assert "setup.py declares torch<2.5" in project.run("py", ".").stdout
    assert project.read("a.py") == PRIVATE


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("environment.yml", "dependencies: [", "invalid YAML"),
        ("uv.lock", "<<<<<<< HEAD\n" + LOCKED % ("torch", "2.16.0"), "invalid TOML"),
        ("pixi.lock", "- conda: [https://example.org/pytorch-2.16.0-0.conda", "invalid YAML"),
    ],
)
def test_requirements_that_cannot_be_read_stop_the_rewrite(project, name, content, cause):
    project.write({name: content, "a.py": PRIVATE})
    result = project.run("py", ".")
    assert (result.exit_code, project.read("a.py")) == (2, PRIVATE)
    assert result.stderr.startswith(f"error: {name}: {cause}")
    assert project.run("py", ".", "--target-torch", "2.15").exit_code == 0


@pytest.mark.parametrize(
    ("declared", "settings", "flags", "ends"),
    [
        (">=2.1,<2.7", "", [], ("2.1", "2.6")),
        (">=2.1,<2.7", "", ["--newest-torch", "2.16"], ("2.1", "2.16")),
        (">=2.1,<2.7", "", ["--target-torch", "2.15"], ("2.15", None)),
        (">=2.6", "", ["--newest-torch", "2.4"], ("2.4", "2.4")),
        (">=2.1", "newest-torch = '2.9'", [], ("2.1", "2.9")),
        (">=2.1", "torch = '2.9'", [], ("2.9", "2.9")),
        (">=2.1", "torch = '2.9'", ["--target-torch", "2.4"], ("2.4", "2.9")),
        (">=2.1", "torch = '2.9'", ["--target-torch", "2.15"], ("2.15", None)),
        (">=2.1", "target-torch = '2.15'", ["--newest-torch", "2.9"], ("2.9", "2.9")),
        (">=2.1", "target-torch = '2.15'", ["--torch", "2.3"], ("2.3", "2.3")),
    ],
)
def test_each_end_is_the_flag_or_the_setting_or_the_declared_one(
    project, monkeypatch, declared, settings, flags, ends
):
    results = []
    monkeypatch.setattr(
        "migrate.reports.formats.text.render", lambda run, *_: results.append(run) or ""
    )
    pyproject = f"[project]\ndependencies = ['torch{declared}']\n[tool.migrate]\n{settings}"
    project.write({"pyproject.toml": pyproject, "a.py": PRIVATE})
    project.run("check", *flags)
    target = results[0].files[0].target
    assert tuple(end and str(end.version) for end in (target.floor, target.ceiling)) == ends


def test_a_floor_beyond_the_known_releases_gets_one_line(project):
    project.write({"requirements.txt": "torch>=9.1", "a.py": PRIVATE, "b.py": PRIVATE})
    said = project.run("py", ".").stdout
    assert said.count("requirements.txt declares torch>=9.1, but this migrate knows torch up") == 1


BARE = "[project]\ndependencies = ['torch']\n"
SCRIPT = '# /// script\n# dependencies = [\n#   "%s",\n# ]\n# ///\n'


@pytest.mark.parametrize(
    ("pins", "floor", "text"),
    [
        ("[dependency-groups]\ndocs = ['torch==2.16.0']", None, PUBLIC),
        ("[dependency-groups]\ndocs = ['torch==2.1.0']", None, PRIVATE),
        ("[project.optional-dependencies]\ncompile = ['torch>=2.15']", None, PUBLIC),
        ("[build-system]\nrequires = ['torch>=2.15']", "2.15", PUBLIC),
    ],
)
def test_a_pin_on_the_side_holds_fixes_back_but_raises_no_floor(project, pins, floor, text):
    project.write({"pyproject.toml": BARE + pins, "a.py": PRIVATE})
    found = target_for(Project(), project.root, Target()).floor
    said = project.run("py", ".").stdout
    assert (found and str(found.version), project.read("a.py")) == (floor, text)
    assert ("add torch>=2.15" in said) == (text == PUBLIC)


def test_the_lock_of_a_workspace_holds_for_its_packages(project):
    lock = LOCKED % ("torch", "2.5.1")
    project.write({"uv.lock": lock, "member/pyproject.toml": BARE, "member/a.py": PRIVATE})
    assert "uv.lock declares torch==2.5.1" in project.run("py", "member").stdout


def test_a_script_or_notebook_states_its_own_requirement(project):
    files = {
        "old.py": (SCRIPT % "torch==2.4.0" + PRIVATE).replace("\n", "\r\n"),
        "bare.py": SCRIPT % "torch" + PRIVATE,
        "old.ipynb": notebook("%pip install -q numpy \\\n  'torch>=2.0,<3'", PRIVATE),
        "pasted.ipynb": notebook("%pip\xa0install\xa0torch==2.0", PRIVATE),
        "conda.ipynb": notebook("!conda install -y pytorch=1.12 -c pytorch", PRIVATE),
        "other.ipynb": notebook("!pip install torchdata==0.7\n# !pip install torch==1.0", PRIVATE),
        "audio.ipynb": notebook("!cd x && pip install torchaudio==2.0.2", PRIVATE),
        "listed.ipynb": notebook("%pip install -r pins/colab.txt", PRIVATE),
        "cloned.ipynb": notebook("!pip install -r clone/requirements.txt", PRIVATE),
    }
    project.write({"requirements.txt": "torch>=2.15", "pins/colab.txt": "torch==2.3.0", **files})
    findings = project.report("py", ".")["findings"]
    fixed = {found["path"] for found in findings if found["fixed"]}
    assert fixed == {"bare.py", "other.ipynb", "cloned.ipynb"}
    assert len(findings) == len(files)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("requirements.txt", "torch==${TORCH}", "torch==${TORCH}"),
        ("requirements.txt", "torch @ git+https://example.org/pytorch", "torch @ git"),
        ("requirements.txt", "-r base.txt", "it includes base.txt, which is not there"),
        ("setup.py", "setup(install_requires=['torch>=' + oldest()])", "torch>={...}"),
        ("pyproject.toml", POETRY % "{path = '../torch'}", "torch @ ../torch"),
        ("Dockerfile", "FROM nvcr.io/nvidia/pytorch:23.05-py3", "FROM nvcr.io"),
        ("environment.yml", "dependencies:\n- pytorch=latest", "pytorch=latest"),
        ("a.py", SCRIPT % 'torch"' + PRIVATE, "invalid TOML"),
        ("conda-lock.yml", "url: [https://example.org/pytorch-2.16.0-0.conda", "invalid YAML"),
    ],
)
def test_a_statement_that_cannot_be_read_is_reported_and_not_guessed(project, name, content, said):
    project.write({"a.py": PRIVATE, name: content})
    result = project.run("py", ".")
    assert f"No torch version can be read from {name}: {said}" in result.stdout
    assert (result.exit_code, project.read("a.py").endswith(PRIVATE)) == (0, True)
    assert project.report("py", ".")["notices"][0]["path"] == name
    assert "can be read" not in project.run("py", ".", "--target-torch", "2.15").stdout
    assert project.read("a.py").endswith(PUBLIC)


def test_an_unread_statement_beside_a_floor_is_only_reported(project):
    files = {"requirements.txt": "torch>=2.15", "requirements-dev.txt": "torch==${TORCH}"}
    project.write({**files, "a.py": PRIVATE})
    assert "can be read from requirements-dev.txt" in project.run("py", ".").stdout
    assert project.read("a.py") == PUBLIC


def test_check_does_not_advise_an_option_that_it_lacks(project):
    project.write({"requirements.txt": "torch>=2.2", "a.py": PRIVATE})
    assert "use `fix --target-torch 2.15 --raise-floor`." in project.run("check").stdout
    assert "use `fix --raise-floor`." in project.run("check", "--torch", "2.16").stdout


@pytest.mark.parametrize("declared", ["torch>=2.2", "torch"])
def test_a_target_above_the_declared_floor_names_the_file(project, declared):
    project.write({"pyproject.toml": BARE.replace("torch", declared), "a.py": PRIVATE})
    result = project.run("py", ".", "--target-torch", "2.15")
    assert result.stdout.endswith(
        f"  pyproject.toml declares {declared}\n  To raise that, add --raise-floor.\n"
        "Next, to raise the requirement and drop the guards that are "
        "then dead: migrate py . --target-torch 2.15 --raise-floor\n"
    )
    assert (result.exit_code, project.read("a.py")) == (0, PUBLIC)


@pytest.mark.parametrize(
    "script",
    [
        "setup(install_requires=open('pins/run.txt').read().split())",
        "with open(join(HERE, 'pins', 'run.txt')) as f:\n  R = list(f)\nsetup(install_requires=R)",
        "setup(install_requires=(Path(__file__).parent / 'pins' / 'run.txt').read_text())",
        "def load(name):\n  return open(name).readlines()\n"
        "setup(install_requires=load('pins/run.txt'), extras_require={'a': load('pins/more.txt')})",
    ],
)
def test_a_file_that_setup_py_opens_is_read(project, script):
    project.write({"setup.py": script, "pins/run.txt": "torch>=2.2", "pins/more.txt": "torch>=1.0"})
    floor = target_for(Project(), project.root, Target()).floor
    assert (str(floor.version), floor.path.name) == ("2.2", "run.txt")


def test_a_virtual_environment_named_env_declares_nothing(project):
    project.write({"env/pyvenv.cfg": "", "env/share/requirements.txt": "torch==1.0"})
    assert target_for(Project(), project.root, Target()).floor is None


def test_a_loose_companion_in_a_subfolder_leaves_the_floor_to_the_project(project):
    package = "[project]\ndependencies = ['torch>=2.15']"
    project.write({"pyproject.toml": package, "demo/requirements.txt": "torchvision>=0.10"})
    assert target_for(Project(), project.root / "demo", Target()).floor.version == (2, 15)
