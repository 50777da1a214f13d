import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    as_list, as_tuple = pair(), tuple(pair())
    first = torch.foreach.add_(as_list, 1)
    second = torch.foreach.neg_(as_tuple)
    return first is as_list, second is as_tuple, first, second, torch.foreach.abs(as_list)
