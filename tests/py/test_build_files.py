"""In each text, `|` is a line break."""

import re

import pytest

from migrate.core.version import Bound, Target, TorchVersion
from tests.support import outcome

IMPORT = "from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension, load\n"
IMPORT += "cmdclass = {'build_ext': BuildExtension}\n"
USE = "|CppExtension('a', [], extra_compile_args=flags)"


def repaired(text, floor=None, unsafe=False):
    target = Target(Bound(TorchVersion.parse(floor), "") if floor else None)
    result = outcome(
        (IMPORT + text.replace("|", "\n")).encode(),
        "setup.py",
        lint=True,
        target=target,
        unsafe=unsafe,
    )
    left = [f"{found.level} {found.rule}" for found in result.if_written if not found.fixed]
    return result.data.decode().removeprefix(IMPORT).replace("\n", "|"), left


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("flags = ['-std=c++11']", "flags = []"),
        ("flags = ['-O3', '-std=c++14', '-g']", "flags = ['-O3', '-g']"),
        ("flags = ['/O2', '/std:c++17']", "flags = ['/O2']"),
        ("flags = [|    '-O3',|    '-std=c++14',|]", "flags = [|    '-O3',|]"),
        ("flags = [|    '-O3', '-std=c++14',|    '-g']", "flags = [|    '-O3',|    '-g']"),
        ("flags = [|    '-std=c++14',  # why|]", "flags = [|    # why|]"),
        ("cxx = ['--std=c++14']|flags = {'cxx': cxx + []}", "cxx = []|flags = {'cxx': cxx + []}"),
        ("flags = {}|flags['cxx'] += ['-std=c++14']", "flags = {}"),
        ("flags = ['-std=c++14',|         '-g']", "flags = ['-g']"),
        ("flags = ['-g', '-std=c++14',  # why|]", "flags = ['-g',  # why|]"),
        ("flags = []|flags.append('-std=c++14')", "flags = []"),
        ("flags = []|if a:|    flags.append('-std=c++14')", "flags = []|if a:|    pass"),
        (
            "flags = []|if a:|    flags.append('-std=c++14')|    flags.append('-std=c++1z')",
            "flags = []|if a:|    pass",
        ),
        ("flags = ['-Xptxas=-v', '-std=c++14']", "flags = ['-Xptxas=-v']"),
        ("def f():|    return ['-std=c++14']|flags = f()", "def f():|    return []|flags = f()"),
    ],
)
def test_a_pinned_standard_is_removed(before, after):
    assert repaired(before + USE)[0] == before + USE
    assert repaired(before + USE, unsafe=True) == (after + USE, [])


@pytest.mark.parametrize(
    "frame",
    [
        "load('a', [], extra_cuda_cflags=[%s])",
        "load('a', [], [%s])",
        "def make(name, more=None):|    load(name, [], extra_cflags=more)|make('a', more=[%s])",
        "self.flags = [%s]|load('a', [], extra_cflags=self.flags)",
        "for each in extensions:|    each.extra_compile_args = [%s]",
        "kind = CppExtension|kind = CUDAExtension|kind('a', [], extra_compile_args=[%s])",
        "options = dict(extra_compile_args=[%s])|CppExtension('a', [], **options)",
    ],
)
def test_each_way_to_a_builder(frame):
    assert repaired(frame % "'-std=c++17'", unsafe=True) == (frame % "", [])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("flags = ['-std=c++20']" + USE, []),
        ("Extension('a', [], extra_compile_args=['-std=c++11'])", []),
        (
            "flags = ['-std=c++11']|Extension(extra_compile_args=flags)" + USE,
            ["error pinned-cpp-standard"],
        ),
        ("if torch.__version__ < '2':|    flags = ['-std=c++14']" + USE, []),
        ("flags = ['-std=c++14']|flags.remove(x)" + USE, ["error pinned-cpp-standard"]),
        ("flags = ['-std=c++14']|flags[0] = x" + USE, ["error pinned-cpp-standard"]),
        (
            "import subprocess|flags = ['-std=c++14']|subprocess.run(flags)" + USE,
            ["error pinned-cpp-standard"],
        ),
        ("flags = [f for f in base if f not in ['-std=c++11']]" + USE, []),
        ("flags = ['-Xcompiler', '-std=c++14']" + USE, ["error pinned-cpp-standard"]),
        ("flags = '-O3 -std=c++14'.split()" + USE, ["error pinned-cpp-standard"]),
        ("def cxx_args(self):|    return ['-std=c++14']", ["note pinned-cpp-standard"]),
        (
            "import torch|flags = ['-std=c++17']|if torch.__version__ >= '2.14':|    flags = []"
            + USE,
            [],
        ),
        ("flags = []|if cuda_version < Version('13.0'):|    flags += ['-arch=sm_70']" + USE, []),
        (
            "flags = []|if '70' in archs:|    flags += ['-arch=sm_70']" + USE,
            ["note old-gpu-target"],
        ),
        ("flags = [f'-arch=sm_{n}' for n in (60, 80) if ok(n)]" + USE, ["note old-gpu-target"]),
        ("flags = ['-DHAS_sm_60']" + USE, []),
        ("os.environ['TORCH_CUDA_ARCH_LIST'] = '7.5;10.0'", []),
    ],
)
def test_not_touched(text, left):
    assert repaired(text) == (text, left)


def test_a_floor_whose_torch_supplies_an_older_standard_holds_the_fix_back():
    text = "flags = ['-std=c++17']" + USE
    assert repaired(text, floor="1.13") == (text, ["error pinned-cpp-standard"])


OLD, NEW = "'arch=compute_60,code=sm_60'", "'arch=compute_80,code=sm_80'"
PIN = "flags = ['-std=c++«14/20»']|"
ARCHS = "os.environ['TORCH_CUDA_ARCH_LIST'] = "


@pytest.mark.parametrize(
    "text",
    [
        PIN + "standard, = flags",
        PIN + "os.environ['CXXFLAGS'] = ' '.join(flags)",
        PIN + "for flag in flags:|    print(flag)",
        PIN + "build_tool(flags)",
        PIN + "def helper(given):|    run(given)|helper(flags)",
        PIN + "other = flags + ['-g']|Extension(extra_compile_args=other)",
        "flags = ['-std=gnu++«1z/20»']",
        "flags = '-O3 -std=c++«14/20»'.split()",
        "flags = ('-O3', '-std=c++«14/20»')",
        "N = «14/20»|flags = [f'-std=c++{N}']",
        "flags = ['-std=%s' % os.getenv('STD', 'c++«17/20»')]",
        f"flags = [«'-gencode', {OLD}, /»'-gencode', {NEW}]",
        f"flags = ['-arch=sm_75'«, '-gencode', {OLD}/»«, '-arch=sm_52'/»]",
        f"flags = [|«    '-gencode',|    {OLD},|/»    '-arch=sm_80',|]",
        f"flags = [|«    '-gencode', {OLD},|/»    '-arch=sm_«52/75»'|]",
        f"flags = [|    # Pascal|«    '-gencode', {OLD},|/»]|flags += ['-arch=sm_80']",
        f"flags = []«|flags.append('-gencode')|flags.append({OLD})/»|flags.append('-arch=sm_80')",
        f"flags = ['-arch=sm_80']«|flags.extend(['-gencode', {OLD}])/»",
        "flags = [«'-gencode=arch=compute_101,code=sm_101', /»'-arch=sm_90']",
        "flags = ['-gencode=arch=compute_«101,code=sm_101/110,code=[sm_110,compute_110]»']",
        f"flags = ['-arch=sm_«50/75»']|if new:|    flags += ['-gencode', {NEW}]",
        "flags = [f'-gencode=arch=compute_{n},code=sm_{n}' for n in [«60, /»80]]",
        "flags = ['-std', 'c++«14/20»']",
        "flags = ['-gencode=arch=compute_«70/75»,code=[sm_«70/75»,sm_80]']",
        "flags = ['-arch=compute_«60/75»', '-code=sm_80']",
        "flags = [f'-arch=sm_{n}' for n in [«60, /»«70/75», 80]]",
        "GPUS = [«'60', /»'«61/75»']|flags = []|for n in GPUS:|    flags += ['-arch=sm_' + n]",
        ARCHS + "'«3.7+PTX;Pascal;/»7.5«/+PTX»;8.0'",
        ARCHS + "'«6.0 7.0/7.5+PTX»'",
        f"if cuda_major >= 11:|    {ARCHS}'«6.0;/»8.0'|else:|    {ARCHS}'6.0'",
    ],
)
def test_what_only_an_unsafe_fix_mends(text):
    """«old/new» is the change."""
    before, after = (re.sub("«(.*?)/(.*?)»", side, text) + USE for side in (r"\1", r"\2"))
    unchanged, left = repaired(before)
    assert (unchanged, {found.split()[0] for found in left}) == (before, {"error"})
    assert repaired(before, unsafe=True) == (after, [])


@pytest.mark.parametrize(
    ("build", "found"),
    [
        ("load('a', ['src/plain.cpp'], FLAGS)", ("note", None)),
        ("load('a', ['src/plain.cpp', 'src/op.cpp'], FLAGS)", ("error", "unsafe")),
        ("load('a', ['src/plain.cpp', *more()], FLAGS)", ("error", "unsafe")),
        ("load('a', ['src/plain.cpp'], FLAGS), load('b', ['op.cpp'], FLAGS)", ("error", "unsafe")),
        (
            "setup(ext_modules=[CppExtension('a', [], extra_compile_args=FLAGS)])",
            ("error", "unsafe"),
        ),
        ("Extension(include_dirs=include_paths(), extra_compile_args=FLAGS)", ("error", "unsafe")),
    ],
)
def test_the_build_decides_whether_a_pin_may_go(project, build, found):
    imports = "from torch.utils.cpp_extension import CppExtension, include_paths, load"
    sources = {"src/plain.cpp": "#include <vector>\n", "src/op.cpp": "#include <ATen/ATen.h>\n"}
    project.write({**sources, "setup.py": f"{imports}\nFLAGS = ['-std=c++14']\n{build}\n"})
    findings = project.report("check")["findings"]
    assert [(finding["level"], finding["fix"]) for finding in findings] == [found]
