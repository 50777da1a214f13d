"""Witnesses of the fixes that only `repair --run` makes, as the source does not show the values.

Each takes its tensors out of a list, which hides them from the source. Three such fixes have no
witness, as they are for code that worked only before torch 1.0: a tensor given to `json`, `cat` of
losses, and `loss.numpy()[0]`.
"""

import warnings

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.13", needs_a_run=True)
def a_loss_became_a_number_without_a_warning():
    loss = [torch.ones((), requires_grad=True) * 2].pop()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return float(loss)


@witness("1.4", needs_a_run=True)
def a_filled_target_held_floats():
    target = torch.full((2,), [1].pop())
    return torch.nn.functional.binary_cross_entropy(torch.tensor([0.25, 0.5]), target)


@witness("1.4", needs_a_run=True)
def a_target_could_have_another_shape():
    scores = [torch.tensor([[0.25], [0.5]])].pop()
    return torch.nn.functional.binary_cross_entropy(scores, torch.tensor([1.0, 0.0]))


@witness("1.7", needs_a_run=True)
def assert_allclose_expanded_the_expected_value():
    actual = [torch.ones(2, 2)].pop()
    return torch.testing.assert_allclose(actual, torch.ones(2))


@witness("1.4", needs_a_run=True)
def integers_were_divided_in_place():
    counts = [torch.tensor([7, -7])].pop()
    return counts.div_(2)


@witness("1.0", needs_a_run=True)
def a_mask_had_a_greatest_element():
    mask = [torch.tensor([0.0, 2.0, 0.0]) > 1].pop()
    return mask.argmax()
