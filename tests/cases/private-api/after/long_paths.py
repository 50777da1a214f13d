import torch


@torch.compiler.disable
def outside(x):
    return x + 1


@torch.compiler.assume_constant_result
def offset():
    return 2


@torch.compiler.assume_constant_result
def scale():
    return 3


def run():
    inner = torch.compiler.allow_in_graph(lambda x: x.sin())
    outer = torch.compiler.allow_in_graph(lambda x: x.cos())

    def step(x):
        return outside(outer(inner(x))) * scale() + offset()

    return torch.compile(step, backend="eager")(torch.arange(3.0))
