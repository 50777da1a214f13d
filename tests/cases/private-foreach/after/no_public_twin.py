import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def unused(xs):
    return torch._foreach_zeros_like(xs)


def run():
    return torch.foreach.sqrt(torch._foreach_powsum(pair(), 2))
