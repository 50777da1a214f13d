import torch


def run():
    """Exercise torch._foreach_neg(xs)."""
    xs = [torch.ones(1)]
    # torch._foreach_abs(xs) would do as well
    hint = "try torch._foreach_neg(xs)"
    plain = f"{torch.foreach.neg(xs)[0].item()}"
    labelled = f"{torch._foreach_neg(xs)=}"
    return hint, plain, labelled
