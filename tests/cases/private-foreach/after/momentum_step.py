import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    weights, velocity, slopes = pair(), pair(0.0), pair(0.3)
    for _ in range(3):
        torch.foreach.mul_(velocity, 0.9)
        torch.foreach.add_(velocity, slopes)
        torch.foreach.sub_(weights, velocity, alpha=0.05)
    return weights, velocity
