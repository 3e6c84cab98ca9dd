"""Measures Regimen's speed on generated patients, beside its peers. It needs Linux and wrk."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from scripts.benchmarks import commands, estimators, hooks, pages, serving, symptoms, texts
from scripts.benchmarks.bench import Bench

PARTS = {
    part.__name__: part
    for part in (
        commands.startup,
        serving.serving,
        serving.alone,
        serving.workers,
        hooks.hooks,
        texts.extractors,
        symptoms.symptoms,
        pages.console,
        estimators.rbm,
        estimators.clustering,
        commands.train,
        commands.check,
        commands.evaluate,
        commands.predict,
        pages.audit,
    )
}
LOG_LINES_SHOWN = 20


def main() -> None:
    parser = argparse.ArgumentParser(
        "scripts/benchmark",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:<12}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    parser.add_argument("--quick", action="store_true", help="one short round, without the largest sizes")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}: choose from {', '.join(PARTS)}")
    if not shutil.which("wrk"):
        parser.error("wrk is not installed")
    # By default SIGTERM would leave the servers running.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    with (
        tempfile.TemporaryDirectory(prefix="regimen-") as folder,
        Bench(Path(folder), quick=options.quick) as bench,
    ):
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Python {sys.version.split()[0]}")
        for name in options.parts or PARTS:
            print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
            started = time.perf_counter()
            try:
                PARTS[name](bench)
            except Exception:
                last_lines = Path(bench.log.name).read_text().splitlines()[-LOG_LINES_SHOWN:]
                print("The log ends:", *last_lines, sep="\n", file=sys.stderr)
                raise
            print(f"  ({time.perf_counter() - started:.0f} s)")


main()
