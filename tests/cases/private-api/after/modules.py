import torch.distributed.tensor
from torch import Tensor
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard


def run():
    placement = torch.distributed.tensor.Shard(0)
    policy = MixedPrecisionPolicy(param_dtype=torch.bfloat16)
    return repr(placement), policy.param_dtype, fully_shard.__name__, Tensor.__name__
