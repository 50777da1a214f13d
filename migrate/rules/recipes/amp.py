"""Mixed precision, whose classes for each device became one that takes the device."""

import torch

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import replaces, witness


# The old classes have defaults of their own, where the new one inherits from the enclosing region.
@replaces("torch.cuda.amp.autocast", "torch.cuda.amp.autocast_mode.autocast")
def cuda_autocast(enabled=True, dtype=torch.float16, cache_enabled=True):
    return torch.amp.autocast("cuda", enabled=enabled, dtype=dtype, cache_enabled=cache_enabled)


@witness("2.3")
def cuda_autocast_does_not_inherit():
    torch.set_autocast_cache_enabled(False)
    region = torch.cuda.amp.autocast(False)
    torch.set_autocast_cache_enabled(True)
    return region.device, region.fast_dtype, region._enabled, region._cache_enabled


@replaces("torch.cpu.amp.autocast", "torch.cpu.amp.autocast_mode.autocast")
def cpu_autocast(enabled=True, dtype=torch.bfloat16, cache_enabled=True):
    return torch.amp.autocast("cpu", enabled=enabled, dtype=dtype, cache_enabled=cache_enabled)


@witness("2.3")
def cpu_autocast_does_not_inherit():
    x = torch.ones(2, 2)
    with torch.autocast("cpu", dtype=torch.float16):
        with torch.cpu.amp.autocast():
            inner = x @ x
        with torch.cpu.amp.autocast(False):
            return inner, x @ x


@replaces("torch.cuda.amp.GradScaler", "torch.cuda.amp.grad_scaler.GradScaler")
def cuda_scaler(*args, **kwargs):
    return torch.amp.GradScaler("cuda", *args, **kwargs)


@witness("2.3")
def cuda_scaler_keeps_its_device():
    scaler = torch.cuda.amp.GradScaler(4.0, enabled=False)
    return scaler._device, scaler.is_enabled()


@replaces("torch.cpu.amp.GradScaler", "torch.cpu.amp.grad_scaler.GradScaler")
def cpu_scaler(*args, **kwargs):
    return torch.amp.GradScaler("cpu", *args, **kwargs)


@witness("2.3")
def cpu_scaler_scales():
    return torch.cpu.amp.GradScaler(4.0, growth_factor=3.0).scale(torch.ones(2))


@replaces("torch.cuda.amp.custom_fwd", "torch.cuda.amp.autocast_mode.custom_fwd", decorator=True)
def custom_fwd(*args, **kwargs):
    return torch.amp.custom_fwd(*args, device_type="cuda", **kwargs)


@replaces("torch.cuda.amp.custom_bwd", "torch.cuda.amp.autocast_mode.custom_bwd", decorator=True)
def custom_bwd(*args, **kwargs):
    return torch.amp.custom_bwd(*args, device_type="cuda", **kwargs)


@witness("2.3")
def custom_functions_follow_only_cuda():
    class Square(torch.autograd.Function):
        @staticmethod
        @torch.cuda.amp.custom_fwd(cast_inputs=torch.float32)
        def forward(context, x):
            return x @ x

        @staticmethod
        @torch.cuda.amp.custom_bwd
        def backward(context, gradient):
            return (torch.full((2, 2), 1.001) @ torch.eye(2)).float()

    x = torch.ones(2, 2, requires_grad=True)
    with torch.autocast("cpu"):
        y = Square.apply(x)
        y.sum().backward()
    return y, x.grad
