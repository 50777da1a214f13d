import torch
from torch import nn
from torch._six import inf


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 3)
        nn.init.xavier_uniform(self.linear.weight)

    def forward(self, x, padding):
        return self.linear(swish(x)).masked_fill(padding, -inf)


@torch.jit.script
def swish(x):
    return x * torch.sigmoid(x)
