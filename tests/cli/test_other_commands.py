"""`migrate check`, `dtypes` and `explain`."""

import pytest

from migrate.core.catalogue import rules
from tests.support import LEGACY, PRIVATE

KERNELS = """#define REALS(T, ...) AT_DISPATCH_FLOATING_TYPES(T, "real", __VA_ARGS__)
#define SMALL at::kHalf, at::kBFloat16
namespace n {
template <ScalarType Extra>
const Tensor& Op::run(Tensor& x) {
  AT_DISPATCH_COMPLEX_TYPES_AND(Extra, t, "run", [&] {
    AT_DISPATCH_INDEX_TYPES(i, kName, [&] {});
  });
}
void other() {
  AT_DISPATCH_V2(t, "v2", AT_WRAP(g), AT_EXPAND(AT_FLOATING_TYPES), AT_EXPAND(SMALL));
  AT_DISPATCH_SWITCH(t, "cases",
      AT_DISPATCH_CASE(kBool, g) AT_DISPATCH_CASE_FLOATING_TYPES_AND(kBFloat16, g));
  REALS(t, g);
}
}
"""


def test_check_covers_both_languages_and_writes_nothing(project):
    project.write({"a.cu": LEGACY, "a.py": PRIVATE})
    result = project.run("check")
    assert (result.exit_code, project.read("a.cu"), project.read("a.py")) == (1, LEGACY, PRIVATE)
    assert "Checked 2 files.\nThe automatic fixes would rewrite 2 calls in 2" in result.stdout
    assert result.stdout.endswith("Next, to make the fixes: migrate fix .\n")
    assert project.run("check", "--fail-on", "error").exit_code == 0


def test_a_rule_without_a_fix_warns_in_a_rewrite_only_if_selected(project):
    project.write(
        {"a.py": "import torch\ntorch.foreach.add_(xs, torch.tensor(1.0, device='cuda'))"}
    )
    assert project.run("py", ".").exit_code == 0
    assert project.run("py", ".", "--select", "foreach-host-sync").exit_code == 1
    assert project.run("check").exit_code == 1


def test_dtypes(project):
    project.write({"k.cu": KERNELS})
    assert project.run("dtypes", ".").stdout == (
        "PLACE    FUNCTION  NAME   DTYPES\n"
        "k.cu:6   Op::run   run    ComplexDouble ComplexFloat Extra?\n"
        "k.cu:7   Op::run   kName  Int Long\n"
        "k.cu:11  other     v2     Double Float Half BFloat16\n"
        "k.cu:12  other     cases  Bool Double Float BFloat16\n"
        "k.cu:14  other     real   Double Float\n"
        "5 dispatches.\n"
        "A dtype marked ? is not known without compiling.\n"
    )
    assert project.read("k.cu") == KERNELS
    assert project.run("dtypes").stdout == project.run("dtypes", ".").stdout


@pytest.mark.parametrize(
    ("dtype", "lines"),
    [("bfloat16", [6, 14]), ("torch.float16", [6, 12, 14]), ("at::kFloat", [6])],
)
def test_dtypes_missing(project, dtype, lines):
    project.write({"k.cu": KERNELS})
    assert [
        row["line"] for row in project.report("dtypes", ".", "--missing", dtype)["dispatches"]
    ] == lines


def test_explain(project):
    assert [line.split()[0] for line in project.run("explain").stdout.splitlines()][:2] == [
        "legacy-dispatch",
        "private-foreach",
    ]
    assert (
        rules()["private-foreach"].text.explanation
        in project.run("explain", "private-foreach").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["explain", "legacy"], "legacy-dispatch"),
        (["dtypes", ".", "--missing", "bflot16"], "bfloat16"),
    ],
)
def test_a_misspelt_name_gets_advice(project, arguments, advice):
    result = project.run(*arguments)
    assert (result.exit_code, advice in result.stderr) == (2, True)
