"""The rules local-rank and scheduler-class-test. `|` stands for a line break."""

import pytest

from tests.support import lines, outcome

PARSER = "import argparse|p = argparse.ArgumentParser()|"
OPTION = PARSER + "p.add_argument('--local_rank', type=int)"
BOTH = PARSER + "p.add_argument('--local_rank', '--local-rank', type=int)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"import torch|{OPTION}", f"import torch|{BOTH}"),
        (f"import torch|{BOTH}", None),
        (f"import torch|{OPTION}|p.add_argument('--local-rank')", None),
        (f"import torch, deepspeed|{OPTION}", None),
        ("import torch|if torch.__version__ < '2':|    p.add_argument('--local_rank')", None),
        ("import torch|command.append('--local_rank')", None),
        (f"import paddle|{OPTION}", None),
    ],
)
def test_local_rank(before, after):
    result = outcome(lines(before), "a.py", select=["local-rank"])
    assert (result.data.decode(), len(result.if_written)) == (lines(after or before), bool(after))


@pytest.mark.parametrize(
    ("more", "other", "fix"),
    [
        ("p.add_argument('--lr')|p.parse_args()", "", "safe"),
        ("p.parse_args()", "q.add_argument('--local_rank', '--local-rank')", "safe"),
        ("add_common_options(p)", "", "unsafe"),
        ("p.add_argument(name)", "", "unsafe"),
        ("p.parse_known_args()", "", "unsafe"),
        ("p = common()", "", "unsafe"),
        ("", "from options import p", "unsafe"),
        ("", "run(['options.py', '--loc', '0'])", "unsafe"),
    ],
)
def test_local_rank_is_safe_only_for_a_parser_in_sight(project, more, other, fix):
    project.write({"options.py": lines(f"{OPTION}|{more}"), "train.py": f"import torch\n{other}\n"})
    assert [finding["fix"] for finding in project.report("check")["findings"]] == [fix]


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
