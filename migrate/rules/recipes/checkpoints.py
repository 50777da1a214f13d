"""Witnesses for the rule `refused-checkpoint`, whose fixes are no recipes."""

import argparse
import io

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.13")
def load_reads_back_a_module():
    net = torch.nn.Linear(2, 1)
    torch.nn.init.constant_(net.weight, 2.0)
    torch.nn.init.constant_(net.bias, 0.5)
    buffer = io.BytesIO()
    torch.save(net, buffer)
    buffer.seek(0)
    return torch.load(buffer)(torch.ones(2))


@witness("1.7")
def load_reads_a_trusted_file():
    def keep():
        torch.save({"options": argparse.Namespace(depth=3), "w": torch.ones(2)}, "trusted.pt")

    keep()
    checkpoint = torch.load("trusted.pt", map_location="cpu")
    return checkpoint["options"].depth, checkpoint["w"]


@witness("1.13")
def save_writes_the_format_that_loads():
    torch.save({"w": torch.ones(2)}, "old.pt", _use_new_zipfile_serialization=False)
    return torch.load("old.pt")
