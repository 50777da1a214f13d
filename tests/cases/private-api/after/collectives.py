import torch
import torch.distributed as dist
from torch.distributed import reduce_scatter_tensor


def run():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    try:
        gathered, scattered = torch.zeros(3), torch.zeros(3)
        dist.all_gather_into_tensor(gathered, torch.arange(3.0))
        reduce_scatter_tensor(output=scattered, input=gathered * 2, op=dist.ReduceOp.SUM)
        dist.all_gather_into_tensor(gathered, scattered + 1)
        dist.reduce_scatter_tensor(scattered, gathered * 3)
    finally:
        dist.destroy_process_group()
    return gathered, scattered
