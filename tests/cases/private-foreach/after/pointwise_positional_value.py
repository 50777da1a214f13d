import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def update(xs, amount):
    torch.foreach.addcdiv_(xs, pair(2.0), pair(4.0), value=amount)
    return xs


def run():
    square = torch.foreach.addcmul(pair(), pair(), pair(), value=0.001)
    amounts = (-0.1, [-0.1, -0.2], torch.tensor([0.5, 0.25]))
    return square, [update(pair(), amount) for amount in amounts]
