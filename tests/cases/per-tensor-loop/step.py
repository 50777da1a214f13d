import torch


def step(params, grads: list[torch.Tensor], averages, lr):
    for grad in grads:
        grad.clamp_max_(0.5)
    for average, grad in zip(averages, grads):
        average.lerp_(grad, 0.25)
    for param, average in zip(params(), averages):
        param.add_(average, alpha=-lr)
    for average, grad in zip(averages, grads):
        average.copy_(grad, non_blocking=True)
    for param in params():
        param.abs_()


def run():
    params, grads, averages = ([torch.randn(5), torch.randn(2, 3)] for _ in range(3))
    step(lambda: iter(params), grads, tuple(averages), 0.125)
    step(lambda: iter([]), [], [], 0.125)
    return params, grads, averages
