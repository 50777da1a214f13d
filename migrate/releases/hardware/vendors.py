"""Names that a hardware vendor's build or package may add to any part of torch."""

import re

_DEVICES = frozenset({
    "aie", "dipu", "dml", "gcu", "hip", "hpu", "ipu", "maca", "maia", "mlu", "mtia", "musa",
    "neuron", "npu", "openreg", "ort", "privateuseone", "ptpu", "qaic", "rbln", "rocm", "sdaa",
    "spyre", "supa", "thh", "tpu", "txda", "vacc", "xla", "xpu",
})  # fmt: skip
_LIBRARIES = frozenset({
    "aclnn", "bkcl", "cann", "ccl", "cncl", "cnnl", "eccl", "hccl", "mccl", "mudnn", "rccl", "tccl",
    "xccl",
})  # fmt: skip
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")  # ProcessGroupHCCL: Process, Group, HCCL


def has_vendor_word(name: str) -> bool:
    """Tell whether a word of `name` is a vendor's, as in `is_mlu` or `ProcessGroupHCCL`."""
    words = {word.lower() for word in _WORD.findall(name)}
    return not (words.isdisjoint(_DEVICES) and words.isdisjoint(_LIBRARIES))
