import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    xs, rate = pair(), torch.tensor(0.25)
    torch.foreach.addcmul_(xs, pair(2.0), pair(2.0), value=1 - 0.999)
    torch.foreach.addcdiv_(xs, pair(2.0), pair(3.0), value=-float(rate))
    return torch.foreach.addcmul(xs, xs, xs)
