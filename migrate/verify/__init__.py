"""Checks against the user's own torch, which is only ever imported in a child process.

- `proofs/` is `--verify`, which proves that the rewrites of the user's files change nothing.
- `reference/` is `migrate verify`, which migrates a library of our own, and builds and runs it.
- `tables/` is `scripts/check-tables`, which compares the facts under rules/tables with torch.
- `toolchain/` finds torch and the compilers, and starts the child processes.
- `in_torch/` is the code that runs in those.
"""
