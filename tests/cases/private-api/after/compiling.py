import torch
from torch._dynamo import graph_break
from torch.compiler import allow_in_graph, assume_constant_result, is_compiling


@allow_in_graph
def opaque(x):
    return x.sin()


@assume_constant_result
def offset():
    return 2


@torch.compiler.disable(recursive=True, reason="kept out")
def outside(x):
    return x + is_compiling()


def step(x):
    x = opaque(x) + offset() + is_compiling()
    graph_break()
    return outside(x)


def run():
    torch.compiler.reset()
    x = torch.arange(3.0)
    return step(x), torch.compile(step, backend="eager")(x), torch.compiler.list_backends()
