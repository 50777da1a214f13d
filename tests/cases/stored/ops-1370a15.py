import torch

from pkg import _compat as _torch_foreach


@torch.jit.script
def double(x):
    return x * 2


def step(xs, ys, rate):
    torch._foreach_addcmul_(xs, ys, ys, value=rate)
    _torch_foreach.lerp_(xs, ys, 0.5)
    torch._dynamo.reset()
    return _torch_foreach.norm(xs, ord=1), torch._dynamo.is_compiling(), torch._utils.is_compiling()
