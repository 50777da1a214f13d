"""`migrate verify`. What needs no compiler: its cache, and what its library covers."""

import re
import shutil

from migrate.cpp.model import macros
from migrate.releases.foreach import SIGNATURES
from migrate.verify.reference import builds
from migrate.verify.toolchain.torch_install import TorchInstall
from tests.support import FIXTURES

REFERENCE = FIXTURES / "reference"


def test_the_cache_is_keyed_on_sources_flags_compiler_and_torch(tmp_path, monkeypatch):
    def build(torch, module, environment, source, folder, **flags):
        built.append(source)
        return shutil.copy(source, f"{folder}/built.so")

    def is_rebuilt(label="2.16.0"):
        built.clear()
        builds.Builder(TorchInstall(label, tmp_path), tmp_path / "cache").build(tmp_path / "a.cpp")
        return bool(built)

    built = []
    monkeypatch.setattr(builds, "call_in_torch", build)
    (tmp_path / "a.cpp").write_text('#include "a.h"')
    (tmp_path / "a.h").write_text("")
    assert is_rebuilt()
    assert not is_rebuilt()
    next((tmp_path / "cache").glob("*/library.so")).write_text("")
    assert is_rebuilt()
    assert is_rebuilt("2.15.0")
    (tmp_path / "a.h").write_text("int a;")
    assert is_rebuilt()
    monkeypatch.setattr(builds, "_CPU_FLAGS", ["-O3"])
    assert is_rebuilt()
    monkeypatch.setattr(builds, "output_of", lambda command: "another compiler")
    assert is_rebuilt()
    assert not is_rebuilt()


def test_the_library_uses_every_macro_and_op():
    probe = (REFERENCE / "csrc" / "probe.cpp").read_text()
    safe = {name for name, macro in macros.LEGACY.items() if not macro.condition}
    assert set(re.findall(r"(AT_DISPATCH_\w+)\(", probe)) == safe
    program = (REFERENCE / "programs" / "every_op.py").read_text()
    assert set(re.findall(r"torch\._foreach_(\w+)\(", program)) == set(SIGNATURES)
