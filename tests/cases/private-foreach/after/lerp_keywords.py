import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    shadow, live = pair(), pair(5.0)
    torch.foreach.lerp_(shadow, live, 1 - 0.99)
    blend = torch.foreach.lerp(shadow, live, pair(0.5))
    each = torch.foreach.lerp(shadow, live, [0.1, 0.9])
    return shadow, blend, each
