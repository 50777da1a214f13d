import torch
import torch._dynamo as dynamo
from torch._dynamo import allow_in_graph, assume_constant_result, graph_break
from torch._utils import is_compiling


@allow_in_graph
def opaque(x):
    return x.sin()


@assume_constant_result
def offset():
    return 2


@dynamo.disable(recursive=True, reason="kept out")
def outside(x):
    return x + is_compiling()


def step(x):
    x = opaque(x) + offset() + is_compiling()
    graph_break()
    return outside(x)


def run():
    dynamo.reset()
    x = torch.arange(3.0)
    return step(x), torch.compile(step, backend="eager")(x), dynamo.list_backends()
