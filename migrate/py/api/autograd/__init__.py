"""Turning an autograd.Function of the old style into one with static methods.

The "inputs" are the arguments of `forward`, and the "state" is what the constructor takes. The
state becomes further arguments of `.apply`, after the inputs: `F(k)(x)` becomes `F.apply(x, k)`.
Files are fixed one by one, so a call in another module must come out the same whether its class has
been converted yet or not.
"""
