"""The C++ tables agree with the index, and a new row needs no other edit."""

import json
import os
import shutil
import subprocess
import sys

from migrate.cpp.model import macros, presence, removed
from migrate.releases import index
from migrate.releases.sets import NEWEST, since
from tests.support import ROOT

ROWS = {
    "[names]\n": 'OLD_SPELLING = { new = "NEW_SPELLING", removed = "2.4", since = "2.0" }\n',
    "[by_hand]\n": "'Legacy[A-Z]\\w+' = \"something else\"\n",
}


def test_a_new_row_is_reported(project, tmp_path):
    shutil.copytree(ROOT / "migrate", tmp_path / "migrate")
    path = tmp_path / "migrate" / "rules" / "tables" / "removed-cpp.toml"
    for section, row in ROWS.items():
        path.write_text(path.read_text().replace(section, section + row))
    head = "#include <ATen/ATen.h>\n"
    project.write({"a.cpp": f"{head}OLD_SPELLING(1);\n", "b.cpp": f"{head}LegacyThing thing;\n"})
    done = subprocess.run(
        [sys.executable, "-m", "migrate", "check", "--format", "json"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
    )
    found = [(finding["path"], finding["rule"]) for finding in json.loads(done.stdout)["findings"]]
    assert found == [("a.cpp", "removed-name"), ("b.cpp", "th-function")]


def test_what_the_tables_state_is_what_the_index_knows():
    names = [macros.V2, *macros.GROUPS, *macros.LEGACY, *removed.RENAMED]
    headers = [macros.V2_HEADER, "TH/TH.h", "THC/THC.h"]
    pairs = {name: (presence.stated_macro(name), index.macro(name)) for name in names}
    pairs |= {path: (presence.stated_header(path), index.header(path)) for path in headers}
    for name, (stated, known) in pairs.items():
        assert not stated.absent & known.present, name
        assert not stated.present & known.absent & since(min(known.present or [NEWEST])), name


def test_a_replacement_exists_from_the_release_that_its_row_names():
    for name, row in removed.RENAMED.items():
        for where in (index.macro(row.new), index.header(row.include or "")):
            assert not where.absent & since(row.since), name
    assert all(NEWEST in index.macro(name).absent for name in removed.ADVICE)
