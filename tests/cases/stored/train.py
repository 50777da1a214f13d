import torch
from torch._six import inf
from torch.utils.data._utils.worker import get_worker_info

kind = torch._C.Tag
pointwise = torch._C.Tag.pointwise
worker = get_worker_info()
torch._dynamo.reset()
torch._C._nn.gelu(torch.ones(1))
torch._foreach_clamp_max_([torch.ones(1)], inf)
