import torch
import torch._dynamo


@torch._dynamo.decorators.disable
def outside(x):
    return x + 1


@torch._dynamo.decorators.assume_constant_result
def offset():
    return 2


@torch._dynamo.assume_constant_result
def scale():
    return 3


def run():
    inner = torch._dynamo.allow_in_graph(lambda x: x.sin())
    outer = torch._dynamo.decorators.allow_in_graph(lambda x: x.cos())

    def step(x):
        return outside(outer(inner(x))) * scale() + offset()

    return torch.compile(step, backend="eager")(torch.arange(3.0))
