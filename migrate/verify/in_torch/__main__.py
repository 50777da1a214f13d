"""`python -m in_torch MODULE` calls its `main`, with arguments in JSON on standard input."""

import gc
import json
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    # What importing torch makes lasts, and collecting in vain is a quarter of its time.
    gc.disable()
    module = import_module(f"{__package__}.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    answer = module.main(**json.load(sys.stdin))
    # The answer goes to a file, and not to standard output, where torch and the compilers print.
    Path("answer.json").write_text(json.dumps(answer))
