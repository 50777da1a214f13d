import torch


def run():
    counts = [torch.tensor([1, 2], dtype=torch.int32)]
    offset = torch.tensor(0.1, dtype=torch.float64)
    return torch.foreach.add(counts, offset, alpha=1), torch.foreach.add(counts, offset)
