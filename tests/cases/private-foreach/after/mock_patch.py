from unittest import mock

import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def clear(xs):
    torch.foreach.zero_(xs)


def run():
    xs = pair()
    with mock.patch("torch._foreach_zero_") as spy:
        clear(xs)
    return spy.call_count, xs
