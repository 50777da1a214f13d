"""Milliseconds from a key to its diagnostics in `migrate server`: server.py FILE...

Run it from the checkout as `python -m benchmarks.server`. The least of 20, as it is wall time.
"""

import ast
import sys
from itertools import count
from pathlib import Path
from timeit import repeat

from migrate.run.buffers import Buffer
from tests.server.editor import Editor


def least(work) -> str:
    return f"{min(repeat(work, number=1, repeat=20)) * 1000:5.0f} ms"


def report(editor: Editor, path: Path) -> None:
    text, keys = path.read_text("utf-8"), count()
    answer = least(lambda: editor.type(path, text + " " * next(keys) + "\n"))
    parse = f", ast.parse {least(lambda: ast.parse(text))}" if path.suffix == ".py" else ""
    buffer = Buffer(path, {path: text})
    earlier = buffer.check().project
    check = f", first check {least(buffer.check)}, next {least(lambda: buffer.check(earlier))}"
    print(f"{path.name:32}{len(text.splitlines()):6,} lines: {answer}{check}{parse}", flush=True)
    editor.close(path)


if __name__ == "__main__":
    editor = Editor("neovim")
    for name in sys.argv[1:]:
        report(editor, Path(name).resolve())
    editor.quit()
