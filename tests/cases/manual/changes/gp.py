import torch


def posterior_mean(kernel, targets):
    weights, _ = torch.solve(targets, kernel)
    return kernel @ weights


def grid():
    return torch.linspace(0, 1)
