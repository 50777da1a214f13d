"""Private functions whose public or standard equal takes its arguments in another way."""

import itertools

import torch

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import is_given, replaces, witness


@replaces("torch._grouped_mm")
def grouped_mm(input, mat2, offs=None, bias=None, out_dtype=None):
    return torch.nn.functional.grouped_mm(input, mat2, offs=offs, bias=bias, out_dtype=out_dtype)


@witness("2.9")
def grouped_mm_with_offsets():
    rows = torch.arange(32.0).reshape(4, 8)
    groups = torch.arange(128.0).reshape(2, 8, 8)
    return torch._grouped_mm(rows, groups, torch.tensor([1, 4], dtype=torch.int32))


@replaces("torch._utils._accumulate")
def accumulate(iterable, fn=None):
    if is_given(fn):
        return itertools.accumulate(iterable, func=fn)
    return itertools.accumulate(iterable)


@witness("1.13")
def accumulate_sums_by_default():
    sums = torch._utils._accumulate([3, 1, 2])
    peaks = torch._utils._accumulate([3, 1, 4], fn=max)
    return list(sums), list(peaks)
