"""Functions whose flag for CUDA became the name of a device."""

import os

import torch
import torch.utils.cpp_extension

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import replaces, witness


@replaces("torch.utils.cpp_extension.include_paths", keyword="cuda")
def include_paths(cuda):
    """pass device_type="cuda" or "cpu" instead"""
    return torch.utils.cpp_extension.include_paths(device_type="cuda" if cuda else "cpu")


@replaces("torch.utils.cpp_extension.library_paths", keyword="cuda")
def library_paths(cuda):
    """pass device_type="cuda" or "cpu" instead"""
    return torch.utils.cpp_extension.library_paths(device_type="cuda" if cuda else "cpu")


@witness("2.3")
def paths_name_the_toolkit_only_for_cuda():
    torch.utils.cpp_extension.CUDA_HOME = os.path.join(os.sep, "toolkit")
    lists = [
        torch.utils.cpp_extension.include_paths(cuda=True),
        torch.utils.cpp_extension.include_paths(cuda=False),
        torch.utils.cpp_extension.library_paths(True),
        torch.utils.cpp_extension.library_paths(cuda=False),
    ]
    return [[path for path in paths if "toolkit" in path] for paths in lists]


@replaces("torch.autograd.profiler.profile", keyword="use_cuda", since="2.3")
def profile(*args, use_cuda, **kwargs):
    """pass use_device="cuda" or None"""
    return torch.autograd.profiler.profile(*args, use_device="cuda" if use_cuda else None, **kwargs)


@witness("2.9")
def profile_names_its_device():
    is_available = torch.cuda.is_available
    torch.cuda.is_available = lambda: True
    on_gpu = torch.autograd.profiler.profile(use_cuda=True, record_shapes=True)
    on_cpu = torch.autograd.profiler.profile(use_cuda=False)
    torch.cuda.is_available = is_available
    return on_gpu.use_device, on_gpu.record_shapes, on_cpu.use_device
