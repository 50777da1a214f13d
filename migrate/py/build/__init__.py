"""What a Python file tells torch's extension builders, such as `CUDAExtension` and `load`.

builders.py        the calls of the builders, and their arguments
flags.py           the strings that become compiler flags
flag_lists.py      finding a flag's neighbours in its list, and taking it out
destinations.py    whether anything but a builder reads a flag
cuda_guards.py     whether a flag is used with today's nvcc
torch_headers.py   whether a build compiles torch's headers, and gets torch's C++ standard
inline_sources.py  the C++ that is passed to `load_inline`
"""
