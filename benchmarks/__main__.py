"""Runs the chosen suites. The status is 1 if a target was missed or one of our runs failed."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from . import suites
from .harness import Bench, chart, place
from .harness.report import Report


def parts_of(suite: ModuleType) -> dict[str, Callable[[Bench], None]]:
    return {name.removeprefix("bench_"): part
            for name, part in vars(suite).items() if name.startswith("bench_")}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, help="for every row, instead of the suite's own choice")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the rows that have a peer")
    parser.add_argument("--list", action="store_true", help="name the suites and their parts")
    parser.add_argument("chosen", nargs="*", metavar="SUITE[:PART]", help="default: all")
    arguments = parser.parse_args()

    modules = {found.name: importlib.import_module(f"{suites.__name__}.{found.name}")
               for found in pkgutil.iter_modules(suites.__path__) if not found.name.startswith("_")}
    known = [f"{name}:{part}" for name, suite in modules.items() for part in parts_of(suite)]
    if arguments.list:
        print("\n".join(known))
        return 0
    chosen = arguments.chosen or list(modules)
    for name in chosen:
        if name not in [*modules, *known]:
            parser.error(f"there is no {name}; --list names what there is")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the test hosts are taken down
    report = Report()
    build = arguments.build.resolve()
    for name, suite in modules.items():
        parts = [part for key, part in parts_of(suite).items() if name in chosen or f"{name}:{key}" in chosen]
        if not parts:
            continue
        if suite.HOSTS and os.geteuid() != 0:
            print(f"\n{name}: skipped, since test hosts need root")
            continue
        options = getattr(suite, "TESTBED_OPTIONS", [])
        where = place.test_cluster(build, suite.HOSTS, options) if suite.HOSTS else place.this_machine(build)
        with where as at:
            report.heading(name)
            for part in parts:
                part(Bench(at, report, arguments.rounds))
    if arguments.chart:
        arguments.chart.write_text(chart.draw(report.rows), encoding="utf-8")
    return 0 if report.all_met else 1


if __name__ == "__main__":
    sys.exit(main())
