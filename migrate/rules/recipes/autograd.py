"""Witnesses of the fixes for old autograd code. The rules make those, and not a recipe."""

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.4")
def a_legacy_function_with_state():
    class Blend(torch.autograd.Function):
        def __init__(self, weight, shift=1.0, damping=0.5):
            super().__init__()
            self.weight = float(weight)
            self.shift = shift
            self.damping = damping

        def forward(self, x, y):
            self.save_for_backward(y)
            self.size = x.numel()
            return self.weight * x * y + self.shift

        def backward(self, grad):
            (y,) = self.saved_tensors
            return grad * y * self.damping, -grad * self.size

    x = torch.tensor([1.0, 2.0], requires_grad=True)
    y = torch.tensor([3.0, -4.0], requires_grad=True)
    weight = 5
    kept = Blend(weight, 2.0)
    weight = 7
    result = Blend(damping=0.25, weight=3)(x, y) + kept(y, x)
    result.sum().backward()
    return result, x.grad, y.grad


@witness("1.4")
def a_legacy_function_without_state():
    class Sign(torch.autograd.Function):
        def forward(self, x):
            return x.sign()

        def backward(self, grad):
            return 3 * grad

    x = torch.tensor([-2.0, 3.0], requires_grad=True)
    result = Sign()(x)
    result.sum().backward()
    return result, x.grad


@witness("1.7")
def zero_gradients_keeps_the_tensors():
    from torch.autograd.gradcheck import zero_gradients

    used = torch.ones(2, requires_grad=True)
    unused = torch.ones(2, requires_grad=True)
    (used * used).sum().backward(create_graph=True)
    zero_gradients([(used, None), unused, 3])
    return used.grad, used.grad.requires_grad, unused.grad


@witness("1.7")
def grad_input_padding_gave_the_output_padding():
    from torch.nn.grad import _grad_input_padding

    output = torch.ones(1, 2, 3, 4)
    whole = _grad_input_padding(output, [1, 5, 10, 13], (2, 3), (0, 1), (3, 4), dilation=(2, 1))
    spatial = _grad_input_padding(output, (8, 11), (2, 3), (0, 1), (3, 4), (1, 1))
    return whole, spatial


@witness("1.7")
def the_module_tensor_bound_the_function():
    import torch.tensor as make
    from torch.tensor import Tensor

    return make([1, 2]), isinstance(make(1.0), Tensor)
