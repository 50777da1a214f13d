"""Turning the reference library's CUDA source into C++ for the host, which runs it as the CPU's."""

import re
from pathlib import Path

# Patterns and their replacements. They are enough for our own cuda.cu and its port, and no more.
_CUDA_TO_CPP = {
    r"#include <c10/cuda/\w+\.h>": "",
    r"(C10|STD)_CUDA_KERNEL_LAUNCH_CHECK\(\)": "",
    r"compat::(CUDAGuard|getCurrentCUDAStream)": r"c10::cuda::\1",
    # A launch, such as `kernel<<<grid, block>>>`.
    r"(\w+)<<<(.*?)>>>": r"emulated_launch([](const auto&... passed) { \1(passed...); }, \2)",
    r"(TORCH_LIBRARY_IMPL\(\w+, )CUDA\b": r"\1CPU",
}


def write_emulated(cuda_source: Path, destination: Path, first_lines: str = "") -> None:
    text = cuda_source.read_text(encoding="utf-8")
    for pattern, replacement in _CUDA_TO_CPP.items():
        text = re.sub(pattern, replacement, text, flags=re.DOTALL)
    head = f'{first_lines}#include "emulation.h"\n#line 1 "{cuda_source.name}"\n'
    destination.write_text(head + text, encoding="utf-8")
