import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    xs = pair()
    torch.foreach.lerp_(
        xs,
        pair(2.0),
        0.5,
    )
    return xs
