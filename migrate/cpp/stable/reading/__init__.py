"""What an extension's code means, without a compiler.

A port has to find every value of torch's, where a repair may pass over one that it is unsure of.
It can: such a value starts at one of torch's names, and is followed from there.
"""
