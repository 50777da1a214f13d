import torch
from torch._six import FileNotFoundError, StringIO, container_abcs, inf, int_classes, string_classes


def kind(value):
    kinds = (string_classes, int_classes, container_abcs.Mapping, FileNotFoundError)
    return [isinstance(value, each) for each in kinds]


def run():
    values = ("a", b"a", 1, {}, OSError(2, "gone"))
    norm = torch.arange(3.0).norm(inf)
    return [kind(each) for each in values], norm, torch._six.nan, StringIO("text").read()
