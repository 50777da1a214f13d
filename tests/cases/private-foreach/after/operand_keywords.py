import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    xs = pair()
    torch.foreach.mul_(xs, 0.5)
    torch.foreach.div_(xs, [2.0, 4.0])
    torch.foreach.maximum_(xs, pair(-1.0))
    torch.foreach.pow_(xs, 2)
    out = pair()
    torch.foreach.copy_(out, xs, non_blocking=False)
    return out, torch.foreach.mm([torch.eye(2)], [torch.ones(2, 3)])
