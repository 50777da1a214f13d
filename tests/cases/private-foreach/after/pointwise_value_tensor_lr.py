import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def descend(xs, settings):
    torch.foreach.mul_(xs, 0.99)
    torch._foreach_addcdiv_(xs, pair(2.0), pair(3.0), value=-settings["lr"])
    return xs


def run():
    return [descend(pair(), {"lr": lr}) for lr in (0.01, torch.tensor(0.01))]
