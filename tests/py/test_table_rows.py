"""A new row of a table works with no other edit."""

import os
import shutil
import subprocess
import sys

from tests.support import ROOT

ROW = '\n["nn.Hardswish"]\nremoved = "2.16"\nadvice = "write it by hand"\n'


def test_a_removed_name_is_reported_from_its_row_alone(project, tmp_path):
    shutil.copytree(ROOT / "migrate", tmp_path / "tool" / "migrate")
    project.write({"a.py": "from torch import nn\nnn.Hardswish()\n"})
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "tool")}

    def check():
        command = [sys.executable, "-m", "migrate", "check"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert check().returncode == 0
    with (tmp_path / "tool/migrate/rules/tables/removed-py.toml").open("a") as table:
        table.write(ROW)
    done = check()
    assert done.returncode == 1
    assert "torch.nn.Hardswish was removed in torch 2.16; write it by hand" in done.stdout
