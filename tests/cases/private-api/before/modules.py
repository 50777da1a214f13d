import torch.distributed._tensor
from torch._tensor import Tensor
from torch.distributed._composable.fsdp import MixedPrecisionPolicy, fully_shard


def run():
    placement = torch.distributed._tensor.Shard(0)
    policy = MixedPrecisionPolicy(param_dtype=torch.bfloat16)
    return repr(placement), policy.param_dtype, fully_shard.__name__, Tensor.__name__
