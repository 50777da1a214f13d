"""`torch.load`, and what the project shows of the files that it reads.

Since torch 2.6 it reads only "plain" values by default: tensors, numbers, texts, and containers of
those. Anything else is an "object", and to load one can run any code.
"""
