import torch as th


def run():
    xs = [th.arange(3.0)]
    th.foreach.add_(xs, 1)
    return th.foreach.norm(xs, ord=1)
