import pytest

from tests.support import LEGACY

UNTIDY = "int   far_away  ;\n\n"
SOURCE = f"#include <z.h>\n#include <ATen/Dispatch.h>\n\n{UNTIDY}{LEGACY}"


def test_only_the_touched_lines_are_formatted(project):
    note = 'void g() { AT_DISPATCH_INDEX_TYPES(t, "g", h); }\n'
    project.write({".clang-format": "BasedOnStyle: LLVM", "a.cu": f"{SOURCE}\n{note}"})
    report = project.report("cpp", ".", "--clang-format")
    assert project.read("a.cu") == (
        f"#include <z.h>\n#include <ATen/Dispatch.h>\n#include <ATen/Dispatch_v2.h>\n\n{UNTIDY}"
        "void f() {\n"
        '  AT_DISPATCH_V2(t, "f", AT_WRAP([&] { g<scalar_t>(); }),\n'
        "                 AT_EXPAND(AT_FLOATING_TYPES));\n"
        f"}}\n\n{note}"
    )
    assert [finding["line"] for finding in report["findings"] if not finding["fixed"]] == [12]


@pytest.mark.parametrize(
    ("style", "reason"),
    [
        (None, "the project has no .clang-format"),
        ("NoSuchKey: 1", "clang-format failed"),
        ("InsertBraces: true", "more than the layout"),
    ],
)
def test_the_fix_is_kept_when_formatting_cannot_be_trusted(project, style, reason):
    project.write({"a.cu": SOURCE.replace("g<", "if (a) g<")})
    project.write({".clang-format": style} if style else {})
    result = project.run("cpp", ".", "--clang-format")
    assert (result.exit_code, reason in result.stdout) == (0, True)
    assert 'void f() { AT_DISPATCH_V2(t, "f", AT_WRAP([&] { if (a) g<' in project.read("a.cu")


def test_a_missing_clang_format_is_bad_usage(project, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *arguments, **options: None)
    project.write({"a.cu": SOURCE})
    result = project.run("cpp", ".", "--clang-format")
    assert (result.exit_code, project.read("a.cu")) == (2, SOURCE)
    assert "pip install clang-format" in result.stderr
