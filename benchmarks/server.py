"""Milliseconds from a key to its diagnostics in `migrate server`: server.py FILE...

Run it from the checkout as `python -m benchmarks.server`. Each figure is the least of 20. The
answer is wall time, with the server's pause for a further key, and the others are CPU time.
"""

import ast
import sys
from itertools import count
from pathlib import Path
from time import perf_counter, process_time
from timeit import repeat

from migrate.run.buffers import Buffer
from tests.server.editor import Editor


def least(work, timer=process_time) -> str:
    return f"{min(repeat(work, timer=timer, number=1, repeat=20)) * 1000:5.0f} ms"


def report(editor: Editor, path: Path) -> None:
    text = path.read_text("utf-8")
    keys = count()

    def typed() -> str:
        return text + " " * next(keys) + "\n"

    answer = least(lambda: editor.type(path, typed()), perf_counter)
    editor.close(path)
    earlier = Buffer(path, {path: text}).check().project
    first_check = least(lambda: Buffer(path, {path: typed()}).check())
    next_check = least(lambda: Buffer(path, {path: typed()}).check(earlier))
    figures = f"{answer}, first check {first_check}, next {next_check}"
    if path.suffix == ".py":
        figures += f", ast.parse {least(lambda: ast.parse(text))}"
    print(f"{path.name:32}{len(text.splitlines()):6,} lines: {figures}", flush=True)


if __name__ == "__main__":
    editor = Editor("neovim")
    for name in sys.argv[1:]:
        report(editor, Path(name).resolve())
    editor.quit()
