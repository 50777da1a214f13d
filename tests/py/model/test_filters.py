"""The filters let through each module whose summary bears on a question, however it is written."""

import pytest

from migrate.py.model.graph import filters
from tests.py.model.test_graph import modules_of
from tests.support import lines, notebook

WAYS_TO_SAVE = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text.rstrip(),
}


@pytest.fixture(params=[*WAYS_TO_SAVE, "notebook"])
def beside(request, project):
    """Give the modules as `p/a.py` sees them, beside another with some text."""

    def modules(text):
        other = {"b.ipynb": notebook(lines(text))}
        if request.param in WAYS_TO_SAVE:
            other = {"b.py": WAYS_TO_SAVE[request.param](lines(text)).encode()}
        files = {"setup.py": "", "p/a.py": "wanted = 1", "p/lazy_import.py": "from .a import *"}
        return modules_of(project, "p/a.py", files | other)

    return modules


@pytest.mark.parametrize(
    "text",
    [
        "from p.lazy_import import (|    wanted,|)",
        "import os; from p.a import (|    wanted,|)",
        "from p.a import (  # import (a)|    wanted,|)",
        "from p.a import other, \\|\twanted",
        "from p import (|    a,|)|(a.  # the old one|    wanted)",
        "from p import a|(a.|    # the old one|    wanted)",
        "from p import a|patch.multiple (a, wanted=1)",
        "from p import a|(vars(a)|    .update(wanted=1))",
        "def f():|    global wanted|    from p.a import wanted",
    ],
)
def test_a_reader_is_let_through(beside, text):
    assert {found.path.stem for found in beside(text).readers("wanted")} == {"b"}


@pytest.mark.parametrize(
    "text",
    [
        "(torch.  # for now|    wanted) = 1",
        "patch.multiple(torch, wanted=1)",
        "vars(torch).update(wanted=1)",
        "torch.__dict__.update(|    wanted=1,|)",
        "torch.wanted\t= 1",
        "torch.wanted \\|    = 1",
    ],
)
def test_a_store_is_let_through(beside, text):
    modules = beside(f"import torch|{text}")
    assert modules.stores_attribute("wanted")
    assert {found.path.stem for found in modules.replacements("torch.wanted")} == {"b"}


@pytest.mark.parametrize(
    "text",
    [
        "import os; from torch import (|    nn,|)|wrap(nn)",
        "from torch import nn  as  layers|wrap(layers)",
        "from torch import nn \\|    as layers|wrap(layers)",
        "from torch import nn|wrap(|\tnn)",
        "import torch|wrap(torch.  # all of it|    nn)",
        "from importlib import import_module|for n in 'a nn'.split(): import_module(f'torch.{n}')",
    ],
)
def test_a_use_as_a_value_is_let_through(beside, text):
    assert [path.stem for path in beside(text).handers("torch.nn")] == ["b"]


@pytest.mark.parametrize("text_filter", filters.FILTERS.values())
@pytest.mark.parametrize(
    "piece",
    [b"\\", b" ", b"import ", b"import (", b"import \\\n", b"word ", b"# a\nword\n", b"a.update("],
)
def test_a_filter_answers_a_long_text_as_it_does_a_short_one(text_filter, piece):
    is_let_through = text_filter(b"def" + piece * 20_000, b"word")
    assert is_let_through == text_filter(b"def" + piece * 3, b"word")


def test_a_name_far_from_its_dot_is_let_through():
    text = b"(torch." + b" " * 500 + b"save) = 1"
    assert filters.as_a_mention(text, b"save")
    assert filters.as_a_target(text, b"save")
