import torch
import torch._dynamo


@torch._dynamo.disable
def log_norm(x):
    torch._check(x.numel() > 0)
    print(x.norm())
