import torch


@torch.jit.script
def swish(x):
    return x * torch.sigmoid(x)


def make_norm(width):
    return torch.nn.RMSNorm(width)
