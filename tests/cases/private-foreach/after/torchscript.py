import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def halve(xs: list[torch.Tensor]):
    torch._foreach_mul_(xs, 0.5)


def advance(xs: list[torch.Tensor]):
    halve(xs)
    torch._foreach_add_(xs, 1.0)
    return xs


def run():
    step = torch.jit.script(advance) if hasattr(torch.jit, "script") else advance
    return torch.foreach.neg(step(pair()))
