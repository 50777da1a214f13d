import torch
from model import Net


def make_batch():
    return {"x": torch.ones(2, 4), "padding": torch.zeros(2, 3, dtype=torch.uint8)}


loss = Net()(**make_batch()).logsumexp(1).mean()
loss.backward()
print("loss", loss.item())
