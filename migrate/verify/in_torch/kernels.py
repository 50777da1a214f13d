"""Loads the reference library, before or after migration, and runs every op on every dtype."""

from __future__ import annotations

from typing import Any, Callable

import torch

from .digest import digest, digest_exception, first_line
from .samples import DTYPES, TORCH_OPS, Arguments, sample_calls

# The samples that opcheck gets, one for each op. Where two fit an op, the later one counts.
_OPCHECK_LABELS = (
    "plain",
    "column by row",
    "plain over 0",
    "plain to torch.float64",
    "plain by torch.int64",
)


def main(libraries: list[str], device: str | None, opcheck: bool) -> dict[str, Any]:
    """Run the ops on `device`, which is cpu, cuda or emulated. With None, only load them.

    The answer has these keys. An emulated run has only the first, and a load only the last.

    - `results`: by case, a digest of the outputs and gradients, or of the exception.
    - `disagreements`: the cases in which torch's own op gives something else.
    - `compared` and `gradients`: how many cases were compared, and how many of those had gradients.
    - `probes`: what each dispatch macro does with each dtype.
    - `opcheck`: what torch's test of custom ops says, if `opcheck` asks for it.
    - `without_cuda`: the ops that have no CUDA kernel.
    """
    torch.set_num_threads(1)
    for library in libraries:
        torch.ops.load_library(library)
    if device == "emulated":
        return {"results": _run_samples("cpu", against_torch=False)["results"]}

    answer: dict[str, Any] = {"without_cuda": [op for op in TORCH_OPS if not _has_cuda_kernel(op)]}
    if device is not None:
        answer["probes"] = _probe_macros() if device == "cpu" else {}
        answer["opcheck"] = _run_opcheck(device) if opcheck else {}
        answer.update(_run_samples(device, against_torch=True))
    return answer


def _our_op(name: str) -> Any:
    return getattr(torch.ops.migrate_reference, name).default


def _has_cuda_kernel(name: str) -> bool:
    return bool(
        torch._C._dispatch_has_kernel_for_dispatch_key(f"migrate_reference::{name}", "CUDA")
    )


def _run_samples(device: str, against_torch: bool) -> dict[str, Any]:
    """Run every sample and, if `against_torch`, compare each result with that of torch's own op."""
    results = {}
    disagreements = []
    compared_count = 0
    gradient_count = 0
    never_compared = set(TORCH_OPS)
    for dtype in DTYPES:
        for sample in sample_calls(dtype, device):
            case = f"{sample.op}, {dtype}, {sample.label}"
            try:
                outputs, gradients = _call_with_gradients(_our_op(sample.op), sample.arguments)
            except Exception as error:
                results[case] = digest_exception(error)
                continue
            results[case] = digest((outputs, gradients))
            if not against_torch:
                continue

            try:
                expected = _call_with_gradients(TORCH_OPS[sample.op], sample.arguments)
                torch.testing.assert_close((outputs, gradients), expected, equal_nan=True)
            except Exception as error:
                disagreements.append(f"{case}: {first_line(error)}")
            never_compared.discard(sample.op)
            compared_count += 1
            if gradients:
                gradient_count += 1

    if against_torch:
        disagreements += [f"{op}: it accepts no input" for op in sorted(never_compared)]
    return {
        "results": results,
        "disagreements": disagreements,
        "compared": compared_count,
        "gradients": gradient_count,
    }


def _call_with_gradients(
    op: Callable[..., Any], arguments: Arguments
) -> tuple[list[Any], list[Any]]:
    """Return an op's outputs, and the gradients of its inputs, which are none for integers."""
    inputs: list[torch.Tensor] = []
    result = op(*_requiring_grad(arguments, inputs))
    outputs = list(result) if isinstance(result, (list, tuple)) else [result]
    if not inputs or not outputs[0].requires_grad:
        return outputs, []
    output_gradients = []
    for output in outputs:
        one_to_five = torch.arange(output.numel()) % 5 + 1
        output_gradients.append(one_to_five.to(output).reshape(output.shape))
    return outputs, list(torch.autograd.grad(outputs, inputs, output_gradients))


def _requiring_grad(value: Any, inputs: list[torch.Tensor]) -> Any:
    """Copy arguments so that each tensor that can requires grad, and add those to `inputs`."""
    if isinstance(value, (list, tuple)):
        return [_requiring_grad(item, inputs) for item in value]
    if isinstance(value, torch.Tensor) and (value.is_floating_point() or value.is_complex()):
        value = value.detach().requires_grad_()
        inputs.append(value)
    return value


def _probe_macros() -> dict[str, str]:
    """Return what each dispatch macro in probe.cpp gives, or raises, for each dtype."""
    results = {}
    for macro in _our_op("probed_macros")():
        for dtype in DTYPES:
            case = f"{macro}, {dtype}"
            try:
                results[case] = _our_op("probe")(macro, dtype)
            except RuntimeError as error:
                results[case] = digest_exception(error)
    return results


def _run_opcheck(device: str) -> dict[str, Any]:
    """Return opcheck's `problems` by op, with "" for one that passes, or else what it `needs`."""
    if not hasattr(torch.library, "opcheck"):
        return {"needs": "torch 2.4"}
    arguments_by_op = {}
    for sample in sample_calls(torch.float32, device):
        if sample.label in _OPCHECK_LABELS:
            arguments_by_op[sample.op] = sample.arguments
    arguments_by_op["scale_each"] = (list(arguments_by_op["multiply"]), 1.5)

    problems = dict.fromkeys(arguments_by_op, "")
    for op, arguments in arguments_by_op.items():
        try:
            torch.library.opcheck(_our_op(op), tuple(_requiring_grad(arguments, inputs=[])))
        except ImportError as error:
            return {"needs": error.name}
        except Exception as error:
            problems[op] = first_line(error)
    return {"problems": problems}
