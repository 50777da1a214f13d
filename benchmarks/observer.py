"""What the observer of `repair --run` costs a shell command: observer.py [--repeats N] COMMAND

Run it in the project's folder. The observer watches there what it would in a first round.
"""

import argparse
import os
import tempfile
from pathlib import Path

from measure import Job, interleaved

from migrate.observe.command import install_observer
from migrate.observe.evidence import Evidence
from migrate.observe.records import read_records
from migrate.observe.sources import Sources
from migrate.observe.watching import choose_watched
from migrate.run.request import Request
from migrate.run.session import run_on_paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()

    listing = Request(("py",), write=False, overrides={"select": frozenset()})
    files = run_on_paths(listing, [os.curdir], 1, lambda finished, count: finished)
    watched = choose_watched(Sources(files), Evidence())
    with tempfile.TemporaryDirectory() as folder:
        import_path = install_observer(Path(folder), watched)["PYTHONPATH"]
        shell = ["sh", "-c", arguments.command]
        jobs = {"plain": Job(shell), "observed": Job(["env", f"PYTHONPATH={import_path}", *shell])}
        results = interleaved(jobs, arguments.repeats)
        records = read_records(Path(folder))

    for name, result in results.items():
        last_line = result.output.decode().strip().rpartition("\n")[2]
        print(f"{name:9}{result.cpu:7.1f} s of CPU{result.megabytes:6.0f} MB  {last_line}")
    print(f"The observer costs {results['observed'].cpu / results['plain'].cpu - 1:.1%}.")
    reached = {(sighting.path, sighting.node) for sighting in records.sightings}
    print(
        f"It watched {len(watched)} expressions, of which {len(reached)} ran, and saw "
        f"{len(records.errors)} errors and {len(records.warnings)} warnings."
    )


if __name__ == "__main__":
    main()
