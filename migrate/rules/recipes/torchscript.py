"""Witnesses of the fixes that do without TorchScript. The rules make those, and not a recipe."""

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.13")
def script_is_the_default_of_getattr():
    speed_up = getattr(torch.jit, "no_such_decorator", torch.jit.script)

    @speed_up
    def double(x):
        return x + x

    return double(torch.tensor([1.0, -2.0]))


@witness("1.13")
def script_is_followed_by_an_assertion():
    net = torch.jit.script(torch.nn.Hardtanh(-1.0, 2.0))
    assert isinstance(net, torch.jit.ScriptModule)
    return net(torch.tensor([-3.0, 1.0, 3.0]))


@witness("1.13")
def a_traced_module_takes_the_place_of_the_module():
    x = torch.tensor([-3.0, 1.0, 3.0])
    net = torch.nn.Softplus()
    net = torch.jit.trace_module(net, {"forward": x})
    return net(2 * x)


@witness("1.13")
def a_handler_catches_what_script_raised():
    @torch.jit.script
    def first(x):
        assert x.size(0) > 0, "empty"
        if x.dim() > 1:
            raise ValueError("no vector")
        return x[0]

    results = []
    for x in (torch.ones(0), torch.ones(1, 1), torch.ones(1)):
        try:
            results.append(first(x))
        except torch.jit.Error:
            results.append(None)
    return results


@witness("1.7")
def script_took_the_signatures_of_operators():
    @torch.jit.script
    def combine(a, b):
        rows, columns = torch.broadcast_tensors([a[:1], b[:, :1]])
        return torch.tensordot(a, b, [0], [1]), rows - columns

    a = torch.tensor([[1.0, 2.0], [3.0, 5.0]])
    return combine(a, a * a)
