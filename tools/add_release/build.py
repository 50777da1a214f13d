"""From a gathered release to its column: its facts. The column depends on no other release."""

from pathlib import Path

from tools.add_release import classes, headers, unimported
from tools.add_release.calls.functions import Interfaces
from tools.add_release.calls.results import Results
from tools.add_release.column import Column
from tools.add_release.doubts import Doubts
from tools.add_release.dump import Dump
from tools.add_release.homes import Homes
from tools.add_release.imported import Imported
from tools.add_release.sources import Sources


def build_column(folder: Path) -> Column:
    """Return the facts of the release that was gathered in `folder`."""
    dump = Dump(folder)
    sources = Sources(folder)
    homes = Homes(dump)
    interfaces = Interfaces(dump, sources)
    results = Results(dump, sources)

    column = Column()
    Imported(column, dump, sources, homes, interfaces, results).record()
    classes.record(column, dump, sources, homes)
    only_read = [module for module in sources.modules if module not in dump.modules]
    unimported.record(column, sources, only_read)
    Doubts(column, dump, sources, homes).record()  # after the others, as it adds what they lack
    headers.record(column, folder / "headers")
    return column
