"""Witnesses of the fixes for checks of torch. The rules make those, and not a recipe."""

import argparse

import torch

# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import witness


@witness("1.7")
def a_version_is_read_by_hand():
    assert torch.__version__.startswith("1.")
    numbers = [int(part) for part in torch.__version__.split(".")]
    return int(torch.__version__[2]) >= 3, int(torch.__version__[2]) < 3, len(numbers)


@witness("2.9")
def a_version_is_cut_short():
    return float(torch.__version__[:3]) >= 2.2, torch.__version__.startswith("2.1")


@witness("1.13")
def schedulers_are_told_by_their_class():
    schedulers = torch.optim.lr_scheduler

    class Own(schedulers._LRScheduler):
        def get_lr(self):
            return self.base_lrs

    sgd = torch.optim.SGD([torch.zeros(1)], lr=1.0)
    made = [schedulers.StepLR(sgd, 1), Own(sgd), schedulers.ReduceLROnPlateau(sgd), sgd]
    return [isinstance(thing, schedulers._LRScheduler) for thing in made]


@witness("1.13")
def the_launcher_passes_the_rank():
    import subprocess
    import sys

    with open("echo.py", "w") as script:
        script.write("import sys; print(*sys.argv[1:])")
    on_loopback = ["--master_addr=127.0.0.1", "--master_port=0"]
    launch = [sys.executable, "-m", "torch.distributed.launch", *on_loopback, "echo.py"]
    passed = subprocess.run(launch, capture_output=True, text=True, check=True).stdout.split()
    parser = argparse.ArgumentParser()
    parser.add_argument("--local_rank", type=int, default=-1)
    return parser.parse_known_args(passed)[0].local_rank
