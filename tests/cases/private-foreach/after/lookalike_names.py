import types

import torch
import torch.utils._foreach_utils


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def _foreach_halve(xs):
    return torch.foreach.div(xs, 2)


def run():
    state = types.SimpleNamespace(_foreach_add=1, torch=types.SimpleNamespace(_foreach_abs=len))
    return _foreach_halve(pair()), state._foreach_add, state.torch._foreach_abs("abc")
