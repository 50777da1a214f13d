import torch


@torch.compiler.disable
def outside(x):
    return x + 1


def run():
    torch.compiler.reset()
    torch._dynamo.graph_break()
    return outside(torch.ones(2)), torch._dynamo.is_compiling()
