import pytest

from migrate.core.errors import MigrateError
from tests.support import assert_rewrites, assert_stays, notebook, outcome

OLD, NEW = "torch._foreach_norm(x, 1)", "torch.foreach.norm(x, ord=1)"


@pytest.mark.parametrize("indent", [1, 4, "\t", None])
@pytest.mark.parametrize(
    "cell",
    [
        'print("é🔥\\t", CALL)\n',
        "%matplotlib inline\n!echo don't \\\n  (\nfiles = !ls\ntorch.add?\nCALL",
        "for x in y:\n    %time f(x)\n    CALL",
        "%%time\nCALL",
        "pip install torch\ny = (a\n% CALL)",
        "await f(CALL)",
    ],
)
def test_only_the_call_changes(cell, indent):
    others = [
        {"cell_type": "markdown", "source": [OLD]},
        {
            "cell_type": "code",
            "outputs": [{"text": [OLD], "source": OLD}],
            "source": "import torch",
        },
        "def unfinished(:",
    ]
    before, after = (notebook(*others, cell.replace("CALL", c), indent=indent) for c in (OLD, NEW))
    assert_rewrites(before, after, "a.ipynb")


def test_unescaped_text_crlf_and_a_byte_order_mark_are_kept():
    def saved(call):
        text = notebook(f"import torch\n'é', {call}").replace(b"\\u00e9", "é".encode())
        return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")

    assert_rewrites(saved(OLD), saved(NEW), "a.ipynb")


def test_an_import_goes_with_its_line():
    assert_rewrites(
        notebook("import torch\nfrom torch import _foreach_norm\nx = 1", "_foreach_norm(x, 1)"),
        notebook("import torch\nx = 1", NEW),
        "a.ipynb",
    )


@pytest.mark.parametrize(
    ("cell", "reason"),
    [(f"%timeit {OLD}", "magic"), (f"%%writefile a.py\n{OLD}", "magic"), (f"{OLD} +", "not valid")],
)
def test_what_is_not_python_is_reported(cell, reason):
    assert_stays(notebook("import torch", cell), "a.ipynb", reason)


def test_another_kernel_is_left_alone():
    assert_stays(notebook(f"import torch\n{OLD}", kernelspec={"language": "julia"}), "a.ipynb")


def test_a_finding_has_its_place_in_the_file_and_in_its_cell():
    text = notebook({"cell_type": "markdown", "source": []}, f"import torch\ny = {OLD}")
    (finding,) = outcome(text, "a.ipynb").if_unwritten
    line = text.decode().splitlines()[finding.start.line - 1]
    assert line[finding.start.column - 1 : finding.end.column - 1] == "torch._foreach_norm"
    assert (finding.excerpt.cell, finding.excerpt.start) == (2, (2, 5))


@pytest.mark.parametrize("text", [notebook(OLD)[:-20], b"[]", b'{"worksheets": []}'])
def test_a_damaged_notebook_is_an_error(text):
    with pytest.raises(MigrateError, match=r"not a .*notebook"):
        outcome(text, "a.ipynb")


@pytest.mark.parametrize(
    ("other_cell", "safety"),
    [("lr = 2.0", "safe"), ("lr = t", "unsafe"), ("%time lr = t", "unsafe")],
)
def test_a_number_is_proved_for_any_order_of_cells(other_cell, safety):
    text = notebook("import torch\nlr = 1.0", "torch._foreach_mul_(x, scalar=lr)", other_cell)
    assert outcome(text, "a.ipynb").if_written[0].safety == safety
