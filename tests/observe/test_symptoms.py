"""Each row of the table of symptoms explains an error that the real torch gives."""

import sys

import pytest

from migrate.releases.tables import table

PROGRAM = """
import io, logging, pytest, weakref, zipfile, torch
from torch import nn, ones

def stepped():
    p = nn.Parameter(ones(1))
    optimizer = torch.optim.Adam([p])
    p.sum().backward()
    optimizer.step()
    return p, optimizer

def objects():
    torch.save(nn.ReLU(), "a.pt")
    torch.load("a.pt", weights_only=True)

def archive():
    torch.save(1, "b.pt")
    with zipfile.ZipFile("b.pt", "a") as file:
        file.writestr("b/constants.pkl", "")
    torch.load("b.pt", weights_only=False)

def in_place():
    y = torch.relu(ones(2, requires_grad=True))
    y += 1
    y.sum().backward()

def whole_step():
    p, optimizer = stepped()
    optimizer.state[p]["step"] = 1
    optimizer.step()

def no_gradient():
    p, optimizer = stepped()
    optimizer.zero_grad()
    eval("p").grad.data

def attribute():
    p = nn.Parameter(ones(1))
    p.owner = weakref.ref(p)
    torch.save(p, "c.pt")

def hooked():
    layer = nn.ReLU()
    layer.register_backward_hook(print)
    return layer(ones(1, requires_grad=True))

def reworded():
    with pytest.raises(RuntimeError, match="size mismatch"):
        ones(2, 3) @ ones(2, 3)

for f in [
    attribute, reworded, objects, archive, in_place, whole_step, no_gradient,
    lambda: ones(2, 3, requires_grad=True).mul(1).unbind()[0].add_(1),
    lambda: ones(2, requires_grad=True)[0].add_(1),
    lambda: hooked().backward(),
    lambda: torch.cat([]),
    lambda: ones(0).argmax(),
    lambda: object.__new__(torch.optim.SGD).state_dict(),
    lambda: eval("torch.distributions.Normal")(0.0, 0.0),
    lambda: nn.BCELoss()(ones(2, 1), target=ones(2)),
    lambda: nn.BCELoss()(ones(2), target=ones(2).long()),
    lambda: ones(3)[ones(1)],
    lambda: eval("torch.utils.data.DataLoader")([1], prefetch_factor=2),
    lambda: eval("ones")(2, names=["a"]),
]:
    try:
        f()
    except Exception:
        logging.exception("")
raise SystemExit(1)
"""


@pytest.mark.torch
def test_each_row_explains_a_real_error(project):
    project.write({"main.py": PROGRAM})
    failures = project.report("repair", "--run", f"{sys.executable} main.py")["run"]["failures"]
    assert {failure["explanation"] for failure in failures} == set(table("symptoms").values())
