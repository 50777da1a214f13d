"""Checks the table of foreach ops against an installed torch's schemas and signatures.

Each op has a private form with several overloads, such as `torch._foreach_add`, and a public one,
such as `torch.foreach.add`. In the table, an operand is a parameter that both take by position, and
an option is one that the public form takes only by keyword. Each lists its private names.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from migrate.releases.foreach import PRIVATE_ONLY, SIGNATURES, ForeachSignature
from migrate.verify.toolchain.child import call_in_torch
from migrate.verify.toolchain.torch_install import TorchInstall

# Each has a `name` and says whether it is `keyword_only`. A private one also has a `type`.
Parameters = list[dict[str, Any]]


def foreach_problems(torch: TorchInstall) -> Iterator[str]:
    """Yield a line for each difference between the table and torch."""
    actual = call_in_torch(torch, "signatures")
    private: dict[str, list[Parameters]] = actual["private"]
    public: dict[str, Parameters] = actual["public"]

    in_need_of_a_row = (private.keys() - PRIVATE_ONLY) | public.keys()
    for op in sorted(in_need_of_a_row - SIGNATURES.keys()):
        yield f"{op}: torch has it, and the table's signatures do not"
    for op in sorted(PRIVATE_ONLY - private.keys()):
        yield f"{op}: the table has it, and torch does not"
    for op, signature in SIGNATURES.items():
        if op not in private or op not in public:
            yield f"{op}: the table has it, and torch lacks its private or its public form"
            continue
        for what, in_table, in_torch in _facts_to_compare(signature, private[op], public[op]):
            if in_table != in_torch:
                yield f"{op}: the table's {what} are {in_table}; torch's are {in_torch}"


def _facts_to_compare(
    signature: ForeachSignature, overloads: list[Parameters], public: Parameters
) -> Iterator[tuple[str, object, object]]:
    """Yield the name of each fact about an op, then its value in the table, then that in torch."""
    in_table = [sorted(names) for names in signature.operands + signature.options]
    in_torch = [sorted(names) for names in _names_by_position(overloads)]
    yield "positional parameters", in_table, in_torch

    private_keywords = set(_keyword_only_names(list(chain.from_iterable(overloads))))
    yield "private keywords", sorted(signature.keyword_only), sorted(private_keywords)

    option_names = [names[0] for names in signature.options]
    public_keywords = _keyword_only_names(public)
    yield "public keywords", option_names + signature.keyword_only, public_keywords
    yield "public operands", len(signature.operands), len(public) - len(public_keywords)

    need_number = _keywords_that_need_a_number(signature, overloads)
    yield "keywords that need a number", sorted(signature.needs_number), sorted(need_number)


def _keyword_only_names(parameters: Parameters) -> list[str]:
    return [parameter["name"] for parameter in parameters if parameter["keyword_only"]]


def _names_by_position(overloads: list[Parameters]) -> list[set[str]]:
    """Return, for each position, the names that the overloads give the parameter there."""
    names: dict[int, set[str]] = {}
    for overload in overloads:
        positional = [parameter for parameter in overload if not parameter["keyword_only"]]
        for position, parameter in enumerate(positional):
            names.setdefault(position, set()).add(parameter["name"])
    return list(names.values())


def _keywords_that_need_a_number(
    signature: ForeachSignature, overloads: list[Parameters]
) -> set[str]:
    """Return the keywords for a number whose position another overload gives to a tensor.

    A 0-D tensor that moves from such a keyword to its position would pick that other overload,
    unless the overload is picked only together with `alpha`.
    """
    parameters = list(chain.from_iterable(overloads))
    numbers = {parameter["name"] for parameter in parameters if parameter["type"] == "number"}
    tensors = {parameter["name"] for parameter in parameters if parameter["type"] == "Tensor"}
    if signature.needs_alpha in tensors:
        return set()
    keywords = set()
    for names in _names_by_position(overloads):
        if names & tensors:
            keywords |= names & numbers
    return keywords
