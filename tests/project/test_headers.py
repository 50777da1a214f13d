import pytest

from tests.support import LEGACY

REDEFINITION = "#undef AT_DISPATCH_FLOATING_TYPES\n# define AT_DISPATCH_FLOATING_TYPES(...)\n"


@pytest.mark.parametrize(
    ("include", "headers"),
    [
        ('"shim.h"', {"src/shim.h": REDEFINITION}),
        ('"../lib/shim.h"', {"lib/shim.h": REDEFINITION.encode("utf-16")}),
        (
            "<pkg/shim.h>",
            {"third_party/x/inc/pkg/shim.h": REDEFINITION, ".gitignore": "third_party"},
        ),
        ("<shim.h>", {"src/shim.h": "", "inc/shim.h": REDEFINITION}),
        ('SHIM\n#define SHIM "../lib/shim.h"', {"lib/shim.h": REDEFINITION}),
        ('"a.h"', {"src/a.h": '#include "a.h"\n#include "shim.h"', "inc/shim.h": REDEFINITION}),
    ],
)
@pytest.mark.parametrize("path", [".", "src/k.cu"])
def test_a_header_that_redefines_the_macro_keeps_the_call(project, include, headers, path):
    project.write({"src/k.cu": f"#include {include}\n{LEGACY}", **headers})
    (finding,) = project.report("cpp", path)["findings"]
    assert finding["message"].startswith("shim.h redefines AT_DISPATCH_FLOATING_TYPES")
    assert LEGACY in project.read("src/k.cu")


def test_headers_are_found_without_a_repository(project):
    (project.root / ".git").rmdir()
    project.write({"src/k.cu": f"#include <p/shim.h>\n{LEGACY}", "include/p/shim.h": REDEFINITION})
    assert project.report("cpp", "src/k.cu")["summary"]["fixed"] == 0


@pytest.mark.parametrize(
    ("include", "headers"),
    [
        ('"other.h"', {"src/shim.h": REDEFINITION}),
        ('"shim.h"', {"src/shim.h": "", "lib/shim.h": REDEFINITION}),
        ('"shim.h"', {"src/shim.h": f"/*\n{REDEFINITION}*/"}),
        (
            "<ATen/Dispatch.h>",
            {
                "libtorch/ATen/Dispatch.h": "#define AT_DISPATCH_FLOATING_TYPES",
                "libtorch/ATen/Dispatch_v2.h": "",
            },
        ),
    ],
)
def test_other_definitions_do_not_count(project, include, headers):
    project.write({"src/k.cu": f"#include {include}\n{LEGACY}", **headers})
    assert project.report("cpp", ".")["summary"]["fixed"] == 1


def test_a_header_behind_a_linked_folder_counts(project):
    project.write({"k.cu": f"#include <pkg/shim.h>\n{LEGACY}", "real/shim.h": REDEFINITION})
    (project.root / "pkg").symlink_to("real")
    (project.root / "real" / "loop").symlink_to("..")
    project.write({"src/k.cu": project.read("k.cu")})
    assert project.report("cpp", ".")["summary"]["fixed"] == 0


def test_a_shim_with_the_name_of_torchs_header_counts(project):
    shim = f"#include_next <ATen/Dispatch.h>\n{REDEFINITION}"
    project.write({"k.cu": f"#include <ATen/Dispatch.h>\n{LEGACY}", "shim/ATen/Dispatch.h": shim})
    assert project.report("cpp", ".")["summary"]["fixed"] == 0
