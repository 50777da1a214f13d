import torch


def pair(start=1.0):
    return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]


def run():
    xs = pair()
    torch.foreach.addcdiv_(  # the main update
        xs,
        # numerator first
        pair(2.0),
        (
            pair(3.0)  # never zero
        ),
        value=[0.5, 0.25],  # one for each tensor
    )
    xs = torch.foreach.neg(xs)  # type: ignore[assignment]  # noqa: SLF001
    (torch
        .foreach.mul_)(xs, 2)
    return torch \
        .foreach.norm(xs, ord=(width := 3)), width
