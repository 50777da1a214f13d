import torch
import triton
from torch._library import capture_triton


@triton.jit
def kernel(pointer):
    pass


def run():
    wrap_triton = capture_triton(kernel)
    return type(wrap_triton).__name__, type(torch._library.triton.capture_triton(kernel)).__name__
