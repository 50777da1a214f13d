"""One module for each value of `--format`, with a function `render(result, verbosity) -> str`.

`patch` is the exception: it gives the bytes that `--diff` prints.
"""
