"""`--verify`. The engine's own check would refuse the damage, so it is done after the engine."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from migrate.core.results import Step
from migrate.engine.rewrite import Rewriter
from tests.support import CASES, LEGACY, PRIVATE, RIVALS, case_index, notebook

VERIFY = ("--verify", "--python", sys.executable)
CPP = """#include <ATen/Dispatch.h>
#define UNUSED(T, ...) AT_DISPATCH_COMPLEX_TYPES(T, "wrapper", __VA_ARGS__)
void f() {
  AT_DISPATCH_ALL_TYPES_AND(kBool, t, "f", [&] {
#if WIDE
    wide<scalar_t, 2>();
#endif
    AT_DISPATCH_INDEX_TYPES(i, "i", g);
  });
#if 0
#elif defined(A)
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(t, "rare", h);
#endif
}
"""
PYTHON = """import torch
torch._foreach_lerp_(a, b, weight=torch._foreach_norm(c, 1))
torch._foreach_add_(a, other=z, alpha=2)
torch._foreach_mul(*pair)
torch._foreach_add(torch._foreach_neg(x), other=torch._foreach_neg(y))
"""


@pytest.fixture
def damage(monkeypatch):
    def install(old, new):
        def run_on(self, draft):
            data = draft.document.data
            outcome = real(self, draft)
            if self.context.path.stem == "bad":
                assert old.encode() in outcome.data
                damaged = outcome.data.replace(old.encode(), new.encode())
                return replace(outcome, data=damaged, migrations=(Step(data, damaged),))
            return outcome

        real = Rewriter.run_on
        monkeypatch.setattr(Rewriter, "run_on", run_on)

    return install


@pytest.mark.torch
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (", kBool", "", "expands to"),
        (", kBool", ", kBool, at::kHalf", "expands to"),
        ("AT_EXPAND(AT_ALL_TYPES), kBool", "kBool, AT_EXPAND(AT_ALL_TYPES)", "expands to"),
        ("scalar_t, 2", "scalar_t, 3", "under the #if on line 5"),
        ("at::kHalf", "kHalf", "under the #elif on line 11"),
        ("AT_COMPLEX_TYPES", "AT_FLOATING_TYPES", "dtype:ComplexDouble"),
        ("AT_WRAP(__VA_ARGS__)", "__VA_ARGS__", "expands to"),
        (
            'AT_DISPATCH_INDEX_TYPES(i, "i", g)',
            'AT_DISPATCH_V2(i, "i", AT_WRAP(g), at::kInt, at::kLong)',
            "index_t",
        ),
        ("#include <ATen/Dispatch_v2.h>", "", "is not included in time"),
        ("AT_WRAP(h)", "AT_WRAP(h", "the rewrite does not preprocess"),
    ],
)
def test_a_wrong_dispatch_is_not_written(project, damage, old, new, cause):
    damage(old, new)
    project.write({"bad.cu": CPP, "good.cu": CPP})
    result = project.run("cpp", ".", *VERIFY)
    assert (result.exit_code, project.read("bad.cu")) == (2, CPP)
    assert result.stderr.startswith("error: bad.cu: not proved")
    assert cause in result.stderr
    assert "Proved 3 calls against torch 2.16" in result.stdout
    assert "AT_DISPATCH_V2" in project.read("good.cu")


@pytest.mark.torch
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("lerp_(a, b,", "lerp_(b, a,", "lerp_ (line 2) does not pass the arguments"),
        (", alpha=2", "", "add_ (line 3) does not pass the arguments"),
        (", alpha=1", "", "add (line 5) does not pass the arguments"),
        ("(x), torch.foreach.neg(y)", "(y), torch.foreach.neg(x)", "add (line 5) does not pass"),
        ("torch.foreach.mul", "numpy.foreach.mul", "the rewrite adds or loses a call"),
        ("ord=1", "1", "norm (line 2) does not bind"),
        ("foreach.mul(", "foreach.times(", "times (line 4) does not bind"),
    ],
)
def test_a_wrong_call_is_not_written(project, damage, old, new, cause):
    damage(old, new)
    project.write({"bad.py": PYTHON, "good.ipynb": notebook(PYTHON)})
    result = project.run("py", ".", *VERIFY)
    assert (result.exit_code, project.read("bad.py")) == (2, PYTHON)
    assert cause in result.stderr
    assert "Proved 7 calls against torch 2.16" in result.stdout


@pytest.mark.torch
@pytest.mark.parametrize(
    ("command", "rule", "unproved"), [("cpp", "legacy-dispatch", 1), ("py", "private-foreach", 1)]
)
def test_every_case_is_proved(project, command, rule, unproved):
    """All but the repair of a removed macro, and the removal of an import."""
    shutil.copytree(CASES / rule / "before", "src", ignore=lambda *_: RIVALS)
    report = project.report(command, "src", "--select", rule, *VERIFY)
    assert report["errors"] == []
    rewritten = sum(
        case["rewrite"] for name, case in case_index(rule).items() if name not in RIVALS
    )
    assert report["verified"]["proved"] == rewritten - unproved
    assert report["verified"]["repairs"] == (command == "cpp")


@pytest.mark.torch
def test_headers_alone_are_enough_also_for_standard_input(project, torch_include):
    result = project.run("cpp", "-", "--verify", "--torch-include", torch_include, input=LEGACY)
    assert "AT_DISPATCH_V2" in result.stdout
    assert "Proved 1 call against torch 2.16" in result.stderr


@pytest.mark.torch
@pytest.mark.parametrize(
    "text",
    [
        "#include <ATen/Dispatch.h>\n"
        '#define ONE(a) k(a)\n#define W(T, ...) AT_DISPATCH_ALL_TYPES(T, "w", ONE(__VA_ARGS__))\n',
        f"#define UNROLL(n) _Pragma(STRINGIZE(unroll n))\nUNROLL(2)\n{LEGACY}",
        f'#ifndef __CUDACC__\n#pragma GCC error "nvcc only"\n#endif\n{LEGACY}',
        f"#ifdef A\n#define IF(...) __VA_ARGS__\n#else\n#define IF(...)\n#endif\nIF({LEGACY})",
    ],
)
def test_what_the_preprocessor_lacks_does_not_refuse_a_good_rewrite(project, text):
    project.write({"a.cu": text})
    assert project.report("cpp", ".", *VERIFY)["verified"]["proved"] == 1


@pytest.mark.torch
def test_a_call_that_is_never_expanded_is_not_proved(project):
    project.write({"a.cu": f"#define DROP(...)\nDROP({LEGACY})"})
    assert "never expands the call on line 2" in project.run("cpp", ".", *VERIFY).stderr


@pytest.mark.torch
def test_a_repair_is_counted_apart(project):
    repaired = 'AT_DISPATCH_V2(t, "g", AT_WRAP(g), at::kHalf, at::kHalf);'
    project.write({"a.cu": f"#include <ATen/Dispatch_v2.h>\n{LEGACY}{repaired}"})
    verified = project.report("cpp", ".", *VERIFY)["verified"]
    assert (verified["proved"], verified["repairs"]) == (1, 1)


@pytest.mark.torch
@pytest.mark.parametrize("compiler", ["true", "false", "g++ '", "no-such-compiler"])
def test_a_compiler_that_does_not_work_gets_one_line(project, monkeypatch, compiler):
    monkeypatch.setenv("CXX", compiler)
    project.write({"a.cu": LEGACY})
    result = project.run("cpp", ".", *VERIFY)
    (line,) = result.output.splitlines()
    assert (result.exit_code, "CXX" in line, project.read("a.cu")) == (2, True, LEGACY)


@pytest.mark.torch
def test_a_safe_path_does_not_hide_the_child_modules(project, monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    assert "Proved 1 call" in project.run("py", "-", *VERIFY, input=PRIVATE).stderr


@pytest.fixture
def python_with(tmp_path):
    def make(version):
        subprocess.run(
            [sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True
        )
        if version:
            package = next((tmp_path / "env").glob("lib/*/site-packages")) / "torch"
            package.mkdir()
            (package / "__init__.py").write_text("")
            (package / "version.py").write_text(f"__version__ = {json.dumps(version)}")
        return tmp_path / "env"

    return make


@pytest.mark.parametrize(
    ("command", "version", "message"),
    [
        (["py", ".", "--verify"], "2.14.1+cpu", "has torch 2.14.1+cpu; pip install 'torch>=2.15'"),
        (["cpp", ".", "--verify"], "2.2.2", "has torch 2.2.2; pip install 'torch>=2.3'"),
        (["cpp", ".", "--verify"], None, "has no torch; pip install"),
        (["verify"], None, "has no torch; pip install"),
    ],
)
def test_without_a_torch_that_is_new_enough_nothing_is_written(
    project, python_with, command, version, message
):
    project.write({"a.py": PRIVATE, "a.cu": LEGACY})
    result = project.run(*command, "--python", python_with(version))
    (line,) = result.output.splitlines()
    assert (result.exit_code, message in line) == (2, True)
    assert (project.read("a.py"), project.read("a.cu")) == (PRIVATE, LEGACY)


def test_a_folder_that_is_not_torchs_is_refused(project):
    result = project.run("cpp", ".", "--verify", "--torch-include", ".")
    assert (result.exit_code, "not torch's include folder" in result.stderr) == (2, True)


def test_an_old_torch_in_the_active_environment_is_not_passed_over(
    project, python_with, monkeypatch
):
    monkeypatch.setenv("VIRTUAL_ENV", str(python_with("2.13.0")))
    assert "has torch 2.13.0" in project.run("py", ".", "--verify").stderr
