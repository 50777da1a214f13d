import torch
import torch.distributed as dist
from torch.distributed import _reduce_scatter_base


def run():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    try:
        gathered, scattered = torch.zeros(3), torch.zeros(3)
        dist._all_gather_base(gathered, torch.arange(3.0))
        _reduce_scatter_base(output=scattered, input=gathered * 2, op=dist.ReduceOp.SUM)
        dist.distributed_c10d._all_gather_base(gathered, scattered + 1)
        dist.distributed_c10d._reduce_scatter_base(scattered, gathered * 3)
    finally:
        dist.destroy_process_group()
    return gathered, scattered
