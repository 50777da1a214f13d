"""Witnesses for the rewrites that rules make in code, as no name of torch has gone."""

import torch
import torch.nn.functional
import torch.utils.checkpoint
import torch.utils.data

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.7")
def a_loaders_iterator_had_next():
    batches = iter(torch.utils.data.DataLoader([3, 4, 5], batch_size=2))
    return batches.next(), batches.next()


@witness("1.7")
def a_stub_had_callers_under_another_name():
    factorise = torch.qr
    return [factorise(torch.ones(3, 1), flag)[1] for flag in (True, False)]


@witness("1.13")
def a_mask_could_be_bytes():
    x = torch.arange(4.0).reshape(2, 2)
    mask = torch.eye(2).byte()
    filled = x.clone()
    filled[mask] = 9
    chosen = x.masked_select(mask), x[mask], torch.where(mask, x, -x)
    return x.masked_fill(1 - mask, -1), torch.masked_scatter(x, mask, x), filled, chosen


@witness("1.0")
def a_comparison_gave_bytes():
    x = torch.tensor([0.5, 2.0, 3.0])
    small = 1 - (x > 1)
    flags = torch.tensor([1, 0]).byte()
    middle = (x > 1) - (x > 2)
    return x * small.float(), middle, (x > 1) + (x > 2), (~flags).long(), (1 - x.gt(1)) + 1


@witness("1.4")
def division_of_integers_truncated():
    _, flat = torch.tensor([1.0, 7.0, 0.0, 8.0]).topk(2)
    rows = flat / 2
    negative = torch.tensor([-3, 3])
    return torch.tensor([10, 20])[rows], negative / 2, negative.div(2), torch.div(negative, 2)


@witness("1.7")
def floor_division_truncated():
    return (torch.arange(4) - 3) // 2


@witness("1.4")
def full_gave_floats():
    label = 1
    return torch.full((2,), 1), torch.full((2,), label)


@witness("1.0")
def a_loss_is_read_with_item():
    # Indexing raised by 1.0 already, so the old result is worked out in the handler.
    loss = torch.nn.functional.mse_loss(torch.tensor([1.0, 3.0]), torch.zeros(2))
    try:
        return loss.data[0]
    except LookupError:
        return float(loss)


@witness("1.4")
def a_comparison_was_contiguous():
    best = torch.tensor([[0, 1], [2, 1], [1, 0]]).t()
    right = best.eq(torch.tensor([[0, 1, 0], [0, 1, 0]]))
    return right[:2].view(-1)


@witness("1.7")
def a_list_indexed_several_dimensions():
    parts = [slice(None)] * 2
    parts[1] = slice(1, 2)
    return torch.arange(4).reshape(2, 2)[parts]


@witness("1.7")
def spectra_were_pairs_of_reals():
    window = torch.hann_window(4)
    pairs = torch.stft(torch.arange(12.0).sin(), 4, window=window)
    wave = torch.arange(8.0)
    return pairs, torch.istft(pairs, 4, window=window), wave.stft(4, return_complex=False)


@witness("1.4")
def scales_came_first():
    x = torch.tensor([[1.0, 2.0], [3.0, 5.0]])
    y = x.t() + 1
    in_place = x.clone().add_(-2, y).sub_(3, x).addcmul_(0.5, x, y).addcdiv_(4, x, y)
    products = x.clone().addmm_(2, -3, x, y), torch.addmm(2, x, 3, x, y), torch.addmm(2, x, x, y)
    return in_place, products, torch.add(x, 2, y), torch.addcmul(x, 2, x, y)


@witness("2.3")
def betas_could_be_ints():
    weight = torch.ones(1, requires_grad=True)
    first = 0
    adams = (
        torch.optim.Adam([weight], 0.1, (0, 0.99)),
        torch.optim.AdamW([weight], betas=[first, 0]),
    )
    weight.sum().backward()
    for adam in adams:
        adam.step()
    return weight.detach()


@witness("1.13")
def options_were_left_unsaid():
    frozen = torch.utils.checkpoint.checkpoint(torch.nn.Linear(2, 2), torch.ones(2))
    return frozen.requires_grad, torch.meshgrid(torch.arange(2), torch.arange(3))


@witness("1.4")
def losses_took_two_flags():
    x = torch.tensor([1.0, 3.0])
    summed = torch.nn.MSELoss(size_average=False)(x, -x)
    return summed, torch.nn.functional.l1_loss(x, -x, size_average=True, reduce=False)


@witness("1.0")
def grids_were_aligned_at_the_corners():
    image = torch.arange(6.0).view(1, 1, 2, 3) ** 2
    theta = torch.tensor([[[0.5, 0.0, 0.4], [0.0, 0.5, -0.3]]])
    grid = torch.nn.functional.affine_grid(theta, image.size())
    return torch.nn.functional.grid_sample(image, grid)


@witness("1.4")
def interpolate_recomputed_its_scale():
    line = torch.arange(5.0).view(1, 1, 5) ** 2
    return torch.nn.functional.interpolate(line, scale_factor=0.7, mode="linear")


@witness("1.7")
def distributions_took_any_value():
    return torch.distributions.Bernoulli(torch.tensor([0.3])).log_prob(torch.tensor([0.5]))


@witness("1.13")
def zero_grad_left_zeros():
    weight = torch.ones(2, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.5)
    weight.sum().backward()
    optimizer.zero_grad()
    return weight.grad.clone()


@witness("1.0")
def get_lr_gave_the_current_rate():
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0.5)
    scheduler.step(2)
    return scheduler.get_lr()


@witness("1.0")
def resizing_the_data_resized_the_tensor():
    x = torch.zeros(1)
    x.data.resize_(3).fill_(2)
    return x


@witness("1.13")
def onnx_kept_the_opset_and_the_weights():
    torch.onnx.export(torch.nn.Linear(64, 64), (torch.ones(1, 64),), "w.onnx", opset_version=11)
    with open("w.onnx", "rb") as file:
        model = file.read()
    opset = model[-1]  # the file's last field
    return opset, len(model) > 64 * 64 * 4
