"""Calls the installed torch's operators on a few samples, and writes out what each call gave.

It shares no code with the builder, and runs on any release. It runs as a script, with the calls in
child processes, because torch can crash on arguments that make no sense.
"""

import inspect
import json
import os
import signal
import sys
import warnings

import torch

PYTHON_OPERATORS = ("torch.functional", "torch.nn.functional", "torch._tensor", "torch.tensor")
# Each is the source of a call's arguments. A method's receiver is the first.
SAMPLES = [
    "",
    "m",
    "v",
    "one",
    "n",
    "m, m",
    "v, v",
    "n, n",
    "m, v",
    "m, n",
    "m, 0",
    "m, 1",
    "n, 1",
    "m, 0.5",
    "m, True",
    "m, (2, 2)",
    "m, mask",
    "m, torch.float64",
    "mask",
    "m, m, m",
    "v, v, v",
    "mask, m, m",
    "m, mask, 1",
    "m, 0, 1",
    "m, 1, 0",
    "m, 0, n",
    "m, 0, True",
    "m, 0.5, m",
    "m, 0.5, m, m",
    "m, 0, n, m",
    "m, 0, 0, 1",
    "cube, 1",
    "cube, cube",
    "image, 1",
    "image, image",
    "[m, m],",
    "[m, m], 1",
    "[m, m], [m, m]",
    "[m, m], [m, m], [m, m]",
    "2",
    "2, 2",
    "0, 1, 2",
    "(2, 2), 1.0",
]


def fresh_values():
    return {
        "torch": torch,
        "one": torch.ones(1),
        "v": torch.tensor([0.25, 0.75]),
        "n": torch.tensor([0, 1]),
        "m": torch.tensor([[0.75, 0.25], [0.25, 0.5]]),
        "mask": torch.eye(2) > 0,
        "cube": torch.ones(2, 2, 2),
        "image": torch.ones(2, 2, 2, 2),
    }


def operators():
    """Return each operator, by its dotted name."""
    holders = {"torch": torch, "torch.Tensor": torch.Tensor}
    holders["torch.nn.functional"] = torch.nn.functional
    for name in ("linalg", "fft", "special"):
        if inspect.ismodule(getattr(torch, name, None)):
            holders[f"torch.{name}"] = getattr(torch, name)
    by_name = {}
    for prefix, holder in holders.items():
        for name in dir(holder):
            is_wanted = not name.startswith("_") or name.startswith("_foreach_")
            if is_wanted and is_operator(getattr(holder, name, None)):
                by_name[f"{prefix}.{name}"] = getattr(holder, name)
    return by_name


def is_operator(value):
    if inspect.isfunction(value):
        return value.__module__ in PYTHON_OPERATORS
    if inspect.isbuiltin(value):
        is_generated = "_VariableFunctions" in value.__qualname__
        return is_generated or str(value.__module__).startswith("torch._C._")
    return inspect.ismethoddescriptor(value)


def describe(result):
    """Return the name of the result's type, its items' types, and the names of its fields."""
    description = {"type": type(result).__name__, "items": [], "fields": []}
    if type(result) in (tuple, list) or type(result).__module__ == "torch.return_types":
        description["type"] = "sequence"
        description["items"] = [type(item).__name__ for item in result]
        members = vars(type(result)).items()
        description["fields"] = [name for name, one in members if inspect.ismemberdescriptor(one)]
    return description


def call_on_samples(operator):
    """Return a description of the result of each sample that `operator` takes."""
    results = {}
    for sample in SAMPLES:
        arguments = eval(f"(lambda *arguments: arguments)({sample})", fresh_values())
        try:
            results[sample] = describe(operator(*arguments))
        except Exception:
            continue
    return results


def observe_in_child(pending, out_path):
    """Write a line for each of the `pending` operators, until one ends the child process."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    with open(out_path, "a", buffering=1) as out:
        for name, operator in pending:
            signal.alarm(20)
            out.write(json.dumps([name, call_on_samples(operator)]) + "\n")
    os._exit(0)


def main(out_path):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    every = sorted(operators().items())
    done = 0
    while done < len(every):
        observe_in_child(every[done:], out_path)
        with open(out_path, "r+") as out:
            done = len(out.readlines())
            if done < len(every):  # this one crashed
                out.write(json.dumps([every[done][0], {}]) + "\n")
                done += 1


if __name__ == "__main__":
    main(sys.argv[1])
