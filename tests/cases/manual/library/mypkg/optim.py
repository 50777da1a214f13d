import torch


def update_averages(averages, grads):
    torch._foreach_lerp_(averages, grads, weight=0.1)
