import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def shift(xs, offset):
    return torch.foreach.add(xs, offset, alpha=1)


def run():
    counts = [torch.tensor([1, 2], dtype=torch.int32)]
    return shift(counts, torch.tensor(0.1, dtype=torch.float64)), shift(pair(), pair())
