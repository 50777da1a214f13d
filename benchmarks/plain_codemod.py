"""What most would write with libcst, as a peer for speed.py. It prints a patch."""

import difflib
import sys
from pathlib import Path

import libcst as cst
from libcst.metadata import MetadataWrapper, QualifiedNameProvider

PREFIX = "torch._foreach_"


class Rename(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (QualifiedNameProvider,)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        for each in self.get_metadata(QualifiedNameProvider, original_node.func):
            if each.name.startswith(PREFIX):
                public = f"torch.foreach.{each.name.removeprefix(PREFIX)}"
                return updated_node.with_changes(func=cst.parse_expression(public))
        return updated_node


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).rglob("*.py")):
        old = path.read_text("utf-8")
        new = MetadataWrapper(cst.parse_module(old)).visit(Rename()).code
        lines = (text.splitlines(keepends=True) for text in (old, new))
        sys.stdout.writelines(difflib.unified_diff(*lines, str(path), str(path)))
