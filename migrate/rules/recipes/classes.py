"""Witnesses of the fixes for parameters and subclasses. The rules make those, and not a recipe."""

import ctypes
import os
import tempfile

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.7")
def parameters_became_required_or_keyword_only():
    x = torch.tensor([1.0, 2.0], dtype=torch.double, requires_grad=True)
    is_close = torch.autograd.gradcheck(lambda t: t**3, x, 0.5, 0.3, 0.0)
    return torch.linspace(0, 99), torch.logspace(0, 1), is_close


@witness("1.4")
def verbose_stood_before_the_threshold():
    sgd = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(sgd, "min", 0.1, 10, True, 0.25)
    quiet = torch.optim.lr_scheduler.ReduceLROnPlateau(sgd, patience=3, verbose=False)
    return plateau.threshold, plateau.is_better(0.8, 1.0), quiet.is_better(0.8, 1.0), quiet.patience


@witness("1.13")
def the_device_stood_where_the_bias_does():
    device = "cpu"
    norm = torch.nn.LayerNorm(2, 1e-5, True, device, torch.double)
    return norm.weight, norm.bias


@witness("1.13")
def the_process_group_stood_where_init_sync_does():
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    model = torch.nn.Linear(1, 1)
    parallel = torch.nn.parallel.DistributedDataParallel(model, None, None, 0, True, None, 3, True)
    return parallel.bucket_bytes_cap, parallel.find_unused_parameters


@witness("1.13")
def the_linker_flags_stood_where_those_of_sycl_do():
    from torch.utils.cpp_extension import load

    folder = tempfile.mkdtemp(dir=".")
    source = os.path.join(folder, "one.cpp")
    with open(source, "w") as file:
        file.write('extern "C" int one() { return 1; }')
    load("w", [source], [], [], ["-Wl,--defsym,alias=one"], [], folder, is_python_module=False)
    return ctypes.CDLL(os.path.join(folder, "w.so")).alias()


@witness("1.7")
def convolutions_call_their_private_methods():
    class Flipped(torch.nn.Conv2d):
        def forward(self, x):
            return self._conv_forward(x, -self.weight)

    class Doubled(torch.nn.Conv2d):
        def _conv_forward(self, x, weight):
            return torch.nn.functional.conv2d(x, 2 * weight, self.bias)

    class Padded(torch.nn.ConvTranspose2d):
        def padding_for(self, x, size):
            return self._output_padding(
                x, size, self.stride, self.padding, self.kernel_size, (1, 1)
            )

    results = []
    for net in (Flipped(1, 1, 1), Doubled(1, 1, 1)):
        net.weight.data.fill_(2)
        net.bias.data.fill_(0.5)
        results.append(net(torch.ones(1, 1, 1, 1)))
    return results, Padded(1, 1, 3, stride=2).padding_for(torch.ones(1, 1, 2, 2), (6, 5))


@witness("1.13")
def data_classes_are_subclassed():
    data = torch.utils.data

    class Backwards(data.Sampler):
        def __init__(self, rows):
            super().__init__(rows)
            self.size = len(rows)

        def __iter__(self):
            return reversed(range(self.size))

    class Scaled(data.Subset):
        def __getitem__(self, index):
            return 10 * self.dataset[self.indices[index]]

    class Pairs(data.DataLoader):
        def __init__(self, rows, workers=0, factor=2):
            super().__init__(rows, 2, num_workers=workers, prefetch_factor=factor)

    rows = Scaled([1, 2, 3, 4], [1, 2, 3])
    loader = data.DataLoader(rows, 2, sampler=Backwards(rows), prefetch_factor=2)
    return list(loader), list(Pairs(rows))


@witness("1.13")
def an_optimizer_wraps_another():
    class Wrapped(torch.optim.Optimizer):
        def __init__(self, inner):
            self.inner = inner
            self.param_groups = inner.param_groups
            self.defaults = inner.defaults
            self.state = inner.state

        def step(self, closure=None):
            return self.inner.step(closure)

    weight = torch.ones(1, requires_grad=True)
    outer = Wrapped(torch.optim.SGD([weight], lr=1.0))
    outer.param_groups[0]["lr"] = 0.25
    outer.zero_grad()
    weight.sum().backward()
    outer.step()
    return weight, outer.state_dict()["param_groups"][0]["lr"]


@witness("1.13")
def torch_calls_overrides_with_new_arguments():
    class Doubling(torch.nn.TransformerEncoderLayer):
        def forward(self, src, src_mask=None, src_key_padding_mask=None):
            return 2 * src

    class AtTheMean(torch.distributions.Gamma):
        def rsample(self, sample_shape=()):
            return self.mean.expand(sample_shape)

    class Counting(torch.nn.Linear):
        def _apply(self, fn):
            self.moves = 1
            return super()._apply(fn)

    class Never(torch.optim.lr_scheduler.ReduceLROnPlateau):
        def is_better(self, loss, best):
            return False

    sgd = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    Never(sgd, patience=0).step(1.0)
    return (
        torch.nn.TransformerEncoder(Doubling(2, 1, 2), 2)(torch.ones(1, 1, 2)),
        AtTheMean(6.0, 2.0).sample((2,)),
        Counting(1, 1).to_empty(device="cpu").moves,
        sgd.param_groups[0]["lr"],
    )


@witness("1.7")
def overrides_list_modules_and_decode():
    class Listing(torch.nn.Sequential):
        def named_modules(self, memo=None, prefix=""):
            return super().named_modules(memo, prefix + "net")

    class Adding(torch.nn.TransformerDecoderLayer):
        def forward(
            self,
            tgt,
            memory,
            tgt_mask=None,
            memory_mask=None,
            tgt_key_padding_mask=None,
            memory_key_padding_mask=None,
        ):
            return tgt + memory

    names = [name for name, _ in Listing(torch.nn.Linear(1, 1)).named_parameters()]
    decoder = torch.nn.TransformerDecoder(Adding(2, 1, 2), 2)
    return names, decoder(torch.ones(1, 1, 2), torch.ones(1, 1, 2))


@witness("1.7")
def transforms_set_their_event_dim():
    from torch.distributions import Normal, Transform, TransformedDistribution, constraints

    class Flip(Transform):
        domain = constraints.real_vector
        codomain = constraints.real
        bijective = True

        def __init__(self, dimensions):
            super().__init__()
            self.event_dim = dimensions

        def _inverse(self, y):
            return y.flip(-1)

        def log_abs_det_jacobian(self, x, y):
            return x.new_ones(x.shape[: -self.event_dim])

    class Double(Transform):
        domain = constraints.real
        codomain = constraints.real
        bijective = True
        event_dim = 1

        def _inverse(self, y):
            return y / 2

        def log_abs_det_jacobian(self, x, y):
            return x.new_ones(x.shape[:-1])

    base = Normal(torch.tensor([0.0, 1.0]), 1.0)
    value = torch.tensor([3.0, -1.0])
    return [TransformedDistribution(base, [step]).log_prob(value) for step in (Flip(1), Double())]


@witness("1.7")
def a_transform_needed_no_domain():
    from torch.distributions import Normal, Transform, TransformedDistribution, constraints

    class Shift(Transform):
        codomain = constraints.real

        def _call(self, x):
            return x + 1

        def _inverse(self, y):
            return y - 1

        def log_abs_det_jacobian(self, x, y):
            return torch.zeros_like(x)

    return TransformedDistribution(Normal(0.0, 1.0), [Shift()]).log_prob(torch.tensor(3.0))
