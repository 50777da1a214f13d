"""One module for each value of `--format`, with a function `render(result, verbosity) -> str`.

Only `text` and `github` heed the verbosity.
`patch` is no such format: it gives the bytes that `--diff` prints.
"""
