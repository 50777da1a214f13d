import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    two = (pair(), pair(2.0))
    four = (pair(), pair(2.0), pair(3.0), 0.5)
    return (
        torch.foreach.mul(*two),
        torch._foreach_addcmul(*four),
        torch._foreach_norm(*(pair(), 1)),
    )
