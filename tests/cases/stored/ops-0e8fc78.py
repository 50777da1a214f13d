from pkg import _compat


@_compat.script
def double(x):
    return x * 2


def step(xs, ys, rate):
    _compat.addcmul_(xs, ys, ys, value=_compat.as_number(rate))
    _compat.lerp_(xs, ys, 0.5)
    _compat.reset()
    return _compat.norm(xs, ord=1), _compat.is_compiling(), _compat.utils_is_compiling()
