"""`migrate stable`: what it reports, and that an extension is ported whole or not at all."""

import subprocess

import pytest

from migrate.core.errors import MigrateError
from migrate.core.settings import FORMATS
from migrate.cpp.stable.porting import port
from migrate.run.files import disk
from tests.stable.support import BINDING, BLOCKED, PORT, PORTABLE, SETUP, TARGET, all_files

TWO_EXTENSIONS = SETUP.replace("])])", ']), CppExtension("other", ["other.cpp"])])')


def words(result):
    return " ".join(result.output.split())


def states(project, *arguments):
    report = project.report(*arguments)
    return {extension["name"]: extension["state"] for extension in report["extensions"]}


@pytest.fixture
def extension(project):
    project.write({"setup.py": SETUP, "ext.cpp": PORTABLE + BINDING})
    return project


@pytest.mark.parametrize("flags", [[], ["--check"], ["--check", "--unsafe-fixes"]])
def test_nothing_is_written_unless_it_is_asked_for_as_unsafe(extension, flags):
    before = all_files(extension)
    result = extension.run("stable", *flags)
    assert (result.exit_code, all_files(extension)) == (1, before)
    assert "ext (setup.py:4) ports by itself, for torch 2.14 and newer." in words(result)
    assert "raises RuntimeError, also where it was IndexError" in words(result)


def test_a_port_is_complete_and_a_second_run_changes_nothing(extension):
    assert extension.run(*PORT).exit_code == 0
    assert TARGET in extension.read("setup.py")
    ported = all_files(extension)
    assert states(extension, *PORT) == {"ext": "stable"}
    assert (extension.run(*PORT).exit_code, all_files(extension)) == (0, ported)
    assert extension.report("check", "--target-torch", "2.14")["findings"] == []


def test_the_diff_is_the_port(extension, tmp_path):
    before = all_files(extension)
    patch = extension.run(*PORT, "--diff").stdout
    assert all_files(extension) == before
    extension.run(*PORT)
    subprocess.run(["git", "apply", "--reverse"], input=patch.encode(), check=True)
    assert all_files(extension) == before


def test_a_pybind11_module_says_what_a_lower_target_takes(extension):
    extension.write({"requirements.txt": "torch>=2.11\n"})
    before = all_files(extension)
    result = extension.run("stable", "--unsafe-fixes")
    assert (result.exit_code, all_files(extension)) == (1, before)
    assert "register its functions as operators with TORCH_LIBRARY" in words(result)
    assert "requirements.txt" in words(result)


def test_the_target_is_the_oldest_supported_torch(extension):
    extension.write({"requirements.txt": "torch>=2.15\n"})
    assert extension.run("stable", "--unsafe-fixes").exit_code == 0
    assert "0x020f000000000000" in extension.read("setup.py")


def test_a_blocked_extension_does_not_hold_back_another(extension):
    extension.write({"setup.py": TWO_EXTENSIONS, "other.cpp": BLOCKED})
    assert states(extension, *PORT) == {"ext": "ported", "other": "blocked"}
    assert extension.read("other.cpp") == BLOCKED
    assert extension.read("setup.py").count(TARGET) == 1
    assert "other.cpp:3" in extension.run(*PORT).output


def test_extensions_that_share_a_header_stay_together(extension):
    include = '#include "shared.h"\n'
    files = {"ext.cpp": include + PORTABLE, "other.cpp": include + BLOCKED}
    header = "#include <ATen/ATen.h>\nvoid check(at::Tensor);\n"
    extension.write({"setup.py": TWO_EXTENSIONS, "shared.h": header, **files})
    before = all_files(extension)
    assert (extension.run(*PORT).exit_code, all_files(extension)) == (1, before)


def test_one_file_of_an_extension_stands_for_all_of_it(extension):
    setup = SETUP.replace('"ext.cpp"', '"ext.cpp", "src/more.cpp"')
    extension.write({"setup.py": setup, "src/more.cpp": PORTABLE})
    assert extension.run(*PORT, "src/more.cpp").exit_code == 0
    assert "torch::stable::Tensor" in extension.read("ext.cpp")
    assert '#include "../stable_compat.h"' in extension.read("src/more.cpp")


def test_an_excluded_header_that_must_change_blocks_the_port(extension):
    header = "#include <ATen/ATen.h>\nvoid check(at::Tensor);\n"
    extension.write({"lib/shared.h": header, "ext.cpp": '#include "lib/shared.h"\n' + PORTABLE})
    before = all_files(extension)
    result = extension.run(*PORT, "--exclude", "lib")
    assert (result.exit_code, all_files(extension)) == (1, before)
    assert "At 1 place: this file must change too" in words(result)


def test_a_failed_write_puts_back_what_was_written(extension, monkeypatch):
    replace = disk.replace

    def fail_for_the_script(path, old, new):
        if path.name == "setup.py":
            raise MigrateError("the disk is full")
        replace(path, old, new)

    monkeypatch.setattr(disk, "replace", fail_for_the_script)
    before = all_files(extension)
    result = extension.run(*PORT)
    assert (result.exit_code, all_files(extension)) == (2, before)
    assert "ext is left as it was: setup.py: the disk is full" in words(result)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"compat::", b"at::", "would leave at::accessor"),
        (b"compat::", b"(compat::", "would leave a bracket open"),
    ],
)
def test_a_wrong_port_is_refused(extension, monkeypatch, old, new, message):
    edits_of = port.edits_of

    def wrong_edits(draft):
        return [edit._replace(text=edit.text.replace(old, new)) for edit in edits_of(draft)]

    monkeypatch.setattr(port, "edits_of", wrong_edits)
    before = all_files(extension)
    result = extension.run(*PORT)
    assert (result.exit_code, all_files(extension)) == (2, before)
    assert message in words(result)


def test_a_merge_conflict_is_an_error_and_nothing_changes(extension):
    extension.write({"ext.cpp": PORTABLE + "<<<<<<< ours\nint a;\n=======\n>>>>>>> theirs\n"})
    before = all_files(extension)
    assert (extension.run(*PORT).exit_code, all_files(extension)) == (2, before)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n  ", b"\n\t"),
        lambda text: text.removesuffix(b"\n"),
        lambda text: text.replace(b"is empty", b"est vid\xe9"),
    ],
    ids=["CRLF", "BOM", "tabs", "no last newline", "latin-1"],
)
def test_a_file_stays_as_it_was_saved(extension, save):
    paths = [extension.root / "setup.py", extension.root / "ext.cpp"]
    before = [path.read_bytes() for path in paths]
    extension.run(*PORT)
    expected = [save(path.read_bytes()) for path in paths]
    for path, text in zip(paths, before, strict=True):
        path.write_bytes(save(text))
    assert extension.run(*PORT).exit_code == 0
    assert [path.read_bytes() for path in paths] == expected


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_names_a_blocker(extension, name):
    extension.write({"ext.cpp": BLOCKED})
    result = extension.run("stable", "--check", "--format", name)
    assert "ext.cpp" in result.stdout
    assert "a stable tensor has no operators" in words(result)


def test_the_html_report_has_each_extension(extension):
    extension.write({"setup.py": TWO_EXTENSIONS, "other.cpp": BLOCKED})
    html = extension.run("stable", "--check", "--format", "html").stdout
    section = html.partition("Stable ABI</h2>")[2].partition("</section>")[0]
    assert "2.14" in section
    assert "other.cpp:3" in section


def test_a_source_in_no_build_is_not_passed_over(project):
    project.write({"ext.cpp": PORTABLE})
    result = project.run(*PORT, "-v")
    assert (result.exit_code, project.read("ext.cpp")) == (1, PORTABLE)
    assert "ext.cpp" in result.output


def test_a_quiet_run_that_finds_nothing_says_why_it_fails(project):
    project.write({"ext.cpp": PORTABLE})
    result = project.run(*PORT, "--quiet")
    assert result.exit_code == 1
    assert "Found no extension" in result.output


@pytest.mark.parametrize(("standard", "state"), [("14", "blocked"), ("17", "ported")])
def test_a_standard_that_the_stable_headers_refuse_blocks_the_port(extension, standard, state):
    flags = f'["ext.cpp"], extra_compile_args=["-std=c++{standard}"]'
    extension.write({"setup.py": SETUP.replace('["ext.cpp"]', flags)})
    assert states(extension, *PORT) == {"ext": state}
