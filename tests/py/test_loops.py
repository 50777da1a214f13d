"""The opt-in rule per-tensor-loop. `|` stands for a line break."""

import pytest

from tests.support import assert_rewrites, assert_stays, outcome

OPTIONS = {"select": {"per-tensor-loop"}, "unsafe": True}


def function(body):
    head = "import torch\ndef f(xs: list[Tensor], ys: list[Tensor], zs, c):\n    "
    return head + body.replace("|", "\n    ") + "\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("for x in xs:|    x.zero_()", "if xs:|    torch.foreach.zero_(xs)"),
        ("for x in xs: x.mul_(1 - c.lr)", "if xs: torch.foreach.mul_(xs, 1 - c.lr)"),
        (
            "for x in zs:  # all|    # twice|    x.mul_(2)  # here",
            "if tensors := list(zs):  # all|    # twice|    torch.foreach.mul_(tensors, 2)  # here",
        ),
        (
            "tensors = 1|for x in c.parameters():|    x.neg_()",
            "tensors = 1|if tensors2 := list(c.parameters()):|    torch.foreach.neg_(tensors2)",
        ),
        (
            "for y, x in zip(ys, xs):|    x.add_(y, alpha=-c)",
            "if xs:|    torch.foreach.add_(xs, ys, alpha=-c)",
        ),
        (
            "for x, y, z in zip(xs, ys, zs):|    x.addcmul_(y, z, value=c)",
            "if xs:|    torch.foreach.addcmul_(xs, ys, list(zs), value=c)",
        ),
        (
            "for x, y in zip(xs, ys):|    x.lerp_(|        y,|        c,|    )",
            "if xs:|    torch.foreach.lerp_(|        xs,|        ys,|        c,|    )",
        ),
        (
            "for x in xs:|    x.neg_()|for x in ys:|    print(x)|return [x for x in ys]",
            "if xs:|    torch.foreach.neg_(xs)|for x in ys:|    print(x)|return [x for x in ys]",
        ),
        (
            "for x in xs[0], ys[0]:|    x.neg_()",
            "if tensors := [xs[0], ys[0]]:|    torch.foreach.neg_(tensors)",
        ),
    ],
)
def test_the_fix(before, after):
    assert_rewrites(function(before), function(after), "a.py", **OPTIONS)


@pytest.mark.parametrize(
    "body",
    [
        "for x in xs:|    x.mul_(2)|    x.add_(1)",
        "for x in xs:|    x.mul(2)",
        "for x in xs:|    x.normal_()",
        "for x in xs:|    c.mul_(x)",
        "for x in xs:|    x.mul_(draw())",
        "for x in xs:|    x.add_(x.grad)",
        "for x in xs:|    x.mul_(x)",
        "for x in xs:|    x.add_(2, alpha=3)",
        "for x in xs:|    x.div_(2, rounding_mode='floor')",
        "for x in xs:|    x.copy_(c)",
        "for x in xs:|    x.add_(*c)",
        "for x in xs:|    x.neg_()|else:|    pass",
        "for x in xs:|    x.neg_()|return x",
        "for x in xs:|    x.neg_()|x += 1",
        "for x in ys:|    for x in xs:|        x.neg_()|    print(x)",
        "import itertools|for x, y in zip(xs, itertools.repeat(2)):|    x.mul_(y)",
        "for x in xs:|    x.neg_()|return lambda: x",
        "for x, y in zip(xs, ys):|    x.neg_()",
        "for x, y in zs:|    x.add_(y)",
        "for i, x in enumerate(xs):|    x.add_(i)",
        "if not foreach:|    for x in xs:|        x.neg_()",
    ],
)
def test_other_loops_are_not_reported(body):
    assert_stays(function(body), "a.py", **OPTIONS)


def test_a_comment_in_the_header_leaves_only_the_note():
    body = "for x, y in zip(|    xs,  # first|    ys,|):|    x.add_(y)"
    assert_stays(function(body), "a.py", "one foreach call", **OPTIONS)


def test_the_note_names_what_could_differ():
    text = function("for x in xs:|    x.neg_()")
    (note,) = outcome(text, "a.py", select={"per-tensor-loop"}).if_written
    words = ("broadcast", "aliasing", "promotion", "rounding", "memory", "dense", "device")
    assert [word for word in words if word not in f"{note.message} {note.condition}"] == []
    assert (str(note.level), note.fixed) == ("note", False)


def test_it_runs_only_when_asked_for(project):
    project.write({"a.py": function("for x in xs:|    x.neg_()")})
    assert project.flagged("py", ".", "--unsafe-fixes") == []
    assert project.report("check")["findings"] == []
    assert project.flagged("py", ".", "--extend-select", "per-tensor-loop") == ["a.py"]
    project.write({"migrate.toml": 'extend-select = ["per-tensor-loop"]\n'})
    assert project.flagged("py", ".") == ["a.py"]
    assert project.flagged("py", ".", "--select", "private-foreach") == []
