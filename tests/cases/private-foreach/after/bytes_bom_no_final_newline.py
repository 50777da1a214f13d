import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    return "梯度 🔥", torch.foreach.norm(pair(), ord=1)