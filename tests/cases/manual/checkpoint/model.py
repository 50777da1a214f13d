import torch


def resume(path):
    return torch.load(path).eval()
