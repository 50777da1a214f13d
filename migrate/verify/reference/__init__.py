"""`migrate verify`: the reference library, built and run before and after migration.

That library is our own, in fixtures/reference. It has C++ and CUDA kernels, and Python programs.
"""
