import torch
from torch._higher_order_ops.cond import cond
from torch._higher_order_ops import scan, while_loop


def run():
    x = torch.arange(3.0)
    chosen = cond(x.sum() > 0, torch.sin, torch.cos, (x,))
    other = torch._higher_order_ops.cond(x.sum() < 0, torch.sin, torch.cos, (x,))
    counted = while_loop(lambda n: n < 3, lambda n: (n + 1,), (torch.tensor(0),))
    return chosen, other, counted, callable(scan)
