"""The rules local-rank and scheduler-class-test. `|` stands for a line break."""

import pytest

from tests.support import lines, outcome

OPTION = "p.add_argument('--local_rank', type=int)"
BOTH = "p.add_argument('--local_rank', '--local-rank', type=int)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"import torch|{OPTION}", f"import torch|{BOTH}"),
        (f"import torch|{BOTH}", None),
        (f"import torch|{OPTION}|p.add_argument('--local-rank')", None),
        (f"import torch, deepspeed|{OPTION}", None),
        (f"import torch|if torch.__version__ < '2':|    {OPTION}", None),
        ("import torch|command.append('--local_rank')", None),
        (f"import paddle|{OPTION}", None),
    ],
)
def test_local_rank(before, after):
    result = outcome(lines(before), "a.py", select=["local-rank"])
    assert (result.data.decode(), len(result.if_written)) == (lines(after or before), bool(after))


def test_local_rank_goes_by_the_other_files(project):
    project.write({"options.py": lines(OPTION), "train.py": "import torch\n"})
    assert [finding["fix"] for finding in project.report("check")["findings"]] == ["safe"]
    project.write({"more.py": "p.add_argument('--local-rank')\n"})
    assert [finding["fix"] for finding in project.report("check")["findings"]] == ["unsafe"]


NEW = "isinstance(s, S.LRScheduler) and not isinstance(s, S.ReduceLROnPlateau)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a = isinstance(s, S._LRScheduler)", f"a = {NEW}"),
        ("a = not isinstance(s, S._LRScheduler)", f"a = not ({NEW})"),
        (
            "a = isinstance(s, (S._LRScheduler, S.ReduceLROnPlateau))",
            "a = isinstance(s, (S.LRScheduler, S.ReduceLROnPlateau))",
        ),
        (
            "if isinstance(s, S.ReduceLROnPlateau): f()|elif isinstance(s, S._LRScheduler): g()",
            "if isinstance(s, S.ReduceLROnPlateau): f()|elif isinstance(s, S.LRScheduler): g()",
        ),
        ("a = isinstance(s, (S._LRScheduler, S.LRScheduler))", None),
        ("if not hasattr(S, 'LRScheduler'): a = isinstance(s, S._LRScheduler)", None),
        ("class A(S._LRScheduler): pass", None),
    ],
)
def test_scheduler_class_test(before, after):
    head = "from torch.optim import lr_scheduler as S|"
    result = outcome(lines(head + before), "a.py", unsafe=True, select=["scheduler-class-test"])
    assert result.data.decode() == lines(head + (after or before))
    assert len(result.if_written) == bool(after)


def test_an_imported_scheduler_class_is_imported_anew():
    text = "from torch.optim.lr_scheduler import %s|a = %s"
    before = text % ("StepLR, _LRScheduler", "isinstance(s, _LRScheduler)")
    after = text % ("LRScheduler, ReduceLROnPlateau, StepLR", NEW.replace("S.", ""))
    result = outcome(lines(before), "a.py", unsafe=True, select=["scheduler-class-test"])
    assert result.data.decode() == lines(after)
