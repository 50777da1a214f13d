import torch
import triton
from torch.library import wrap_triton as capture_triton


@triton.jit
def kernel(pointer):
    pass


def run():
    wrap_triton = capture_triton(kernel)
    return type(wrap_triton).__name__, type(torch.library.wrap_triton(kernel)).__name__
