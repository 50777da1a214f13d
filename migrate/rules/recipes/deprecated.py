"""Deprecated functions whose successor takes its arguments in another way."""

import torch
import torch.nn.functional

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import assume, is_in_a_call_that_raised, name_of, refuse, replaces, witness


@replaces("torch.set_default_tensor_type")
def set_default_tensor_type(t):
    """use torch.set_default_dtype, and torch.set_default_device for a CUDA type"""
    assume("no other call makes a CUDA type the default")
    if name_of(t) == "torch.DoubleTensor":
        return torch.set_default_dtype(torch.float64)
    if name_of(t) == "" and is_in_a_call_that_raised(t):
        assume("this type is never one for CUDA")
        return torch.set_default_dtype(torch.empty(0).type(t).dtype)
    if name_of(t) != "torch.FloatTensor":
        refuse("the type may stand for a device too")
    return torch.set_default_dtype(torch.float32)


@witness("1.13")
def the_default_type_sets_the_dtype():
    torch.set_default_tensor_type("torch.DoubleTensor")
    double = torch.ones(1)
    torch.set_default_tensor_type(torch.FloatTensor)
    return double, torch.ones(1)


@replaces("torch.nn.functional.upsample_nearest")
def upsample_nearest(*args, **kwargs):
    return torch.nn.functional.interpolate(*args, **kwargs)


@replaces("torch.nn.functional.upsample_bilinear")
def upsample_bilinear(*args, **kwargs):
    return torch.nn.functional.interpolate(*args, mode="bilinear", align_corners=True, **kwargs)


@witness("1.13")
def upsampling_had_a_function_for_each_mode():
    image = torch.arange(4.0).view(1, 1, 2, 2)
    nearest = torch.nn.functional.upsample_nearest(image, 3)
    return nearest, torch.nn.functional.upsample_bilinear(image, scale_factor=2)


@replaces("torch.get_autocast_gpu_dtype")
def get_autocast_gpu_dtype():
    return torch.get_autocast_dtype("cuda")


@replaces("torch.get_autocast_cpu_dtype")
def get_autocast_cpu_dtype():
    return torch.get_autocast_dtype("cpu")


@replaces("torch.set_autocast_gpu_dtype")
def set_autocast_gpu_dtype(dtype):
    return torch.set_autocast_dtype("cuda", dtype)


@replaces("torch.set_autocast_cpu_dtype")
def set_autocast_cpu_dtype(dtype):
    return torch.set_autocast_dtype("cpu", dtype)


@replaces("torch.is_autocast_cpu_enabled", since="2.4")
def is_autocast_cpu_enabled():
    return torch.is_autocast_enabled("cpu")


@replaces("torch.set_autocast_cpu_enabled", since="2.4")
def set_autocast_cpu_enabled(enabled):
    return torch.set_autocast_enabled("cpu", enabled)


@witness("2.3")
def autocast_had_functions_for_each_device():
    torch.set_autocast_gpu_dtype(torch.bfloat16)
    torch.set_autocast_cpu_dtype(torch.float16)
    torch.set_autocast_cpu_enabled(True)
    dtypes = torch.get_autocast_gpu_dtype(), torch.get_autocast_cpu_dtype()
    return dtypes, torch.is_autocast_cpu_enabled(), torch.is_autocast_enabled()
