import torch


def step(params, grads, averages, scales, lr):
    torch._foreach_lerp_(averages, grads, weight=0.1)
    torch._foreach_addcdiv_(params, averages, scales, value=-lr)


def plain_step(params: list, grads: list, lr):
    for param, grad in zip(params, grads):
        param.add_(grad, alpha=-lr)
