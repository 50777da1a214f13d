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


@witness("1.7", needs_a_run=True)
def a_view_of_a_parameter_could_be_written_to():
    layer = torch.nn.Linear(1, 6)
    torch.nn.init.zeros_(layer.bias)
    bias = layer.bias.view(2, -1)
    bias[:, 0] += 3
    bias[0, 1] = 2
    bias[1].mul_(2)
    return layer.bias.detach()


@witness("1.7", needs_a_run=True)
def errors_had_other_classes():
    empty, pair = [(torch.ones(0), torch.ones(2))].pop()
    caught = []
    try:
        torch.cat([])
    except RuntimeError:
        caught.append("cat")
    try:
        empty.argmax()
    except (KeyError, RuntimeError):
        caught.append("argmax")
    try:
        pair.item()
    except ValueError:
        caught.append("item")
    return caught


@witness("1.4", needs_a_run=True)
def an_index_out_of_range_was_a_runtime_error():
    try:
        return torch.ones(2).index_select(0, torch.tensor([5]))
    except RuntimeError:
        return "caught"


@witness("1.7", needs_a_run=True)
def a_distribution_took_a_plain_number():
    normal = torch.distributions.Normal(torch.zeros(2), torch.ones(2))
    return [normal.cdf(value) for value in (0.5, 1.0)]


# Each of the rest fails on today's torch, which puts its suspect on trial.


@witness("1.7", needs_a_run=True)
def a_distribution_from_elsewhere_took_any_value():
    coin = [torch.distributions.Bernoulli(torch.tensor([0.3]))].pop()
    return coin.log_prob(torch.tensor([0.5]))


@witness("1.7", needs_a_run=True)
def cholesky_solve_gave_both_triangles_a_gradient():
    lower = torch.tensor([[[2.0, 0.0], [1.0, 3.0]], [[1.0, 0.0], [-2.0, 4.0]]], requires_grad=True)
    upper = torch.tensor([[2.0, 1.0], [0.0, 3.0]], requires_grad=True)
    rhs = torch.tensor([[1.0, 0.5, 0.0], [2.0, -1.0, 3.0]], requires_grad=True)
    solution = torch.cholesky_solve(rhs, lower) * rhs.cholesky_solve(upper, upper=True)
    solution.sum().backward()
    assert lower.grad[0, 0, 1] != 0
    return solution.detach(), lower.grad, upper.grad, rhs.grad


@witness("1.7", needs_a_run=True)
def the_step_of_adam_was_a_number():
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.Adam([weight])
    weight.sum().backward()
    optimizer.step()
    first = optimizer.state[weight]["step"]
    optimizer.step()
    assert first == 1
    return first


@witness("1.13", needs_a_run=True)
def an_optimizer_copied_the_state_that_it_loaded():
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.1, momentum=0.5)
    weight.sum().backward()
    optimizer.step()
    saved = optimizer.state_dict()
    optimizer.load_state_dict(saved)
    optimizer.step()
    assert saved["state"][0]["momentum_buffer"] == 1
    return weight.detach()


@witness("1.13", needs_a_run=True)
def momentum_moved_a_weight_without_a_new_gradient():
    weight = torch.ones(1, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.1, momentum=0.5)
    weight.sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    assert weight < 0.89
    return weight.detach()
