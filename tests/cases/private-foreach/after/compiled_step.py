import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


@torch.compile(backend="eager", fullgraph=True)
def step(xs, slopes):
    torch.foreach.lerp_(xs, slopes, 0.1)
    return torch.foreach.norm(xs, ord=2)


def run():
    xs = pair()
    return step(xs, pair(3.0)), xs
