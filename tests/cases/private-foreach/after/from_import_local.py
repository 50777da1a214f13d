import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run(foreach=True):
    xs = pair()
    if foreach:
        torch.foreach.mul_(xs, 2.0)
    return torch.foreach.norm(xs, ord=1)
