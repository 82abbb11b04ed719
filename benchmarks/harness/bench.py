"""Contenders, interleaved rounds and medians."""

import math
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping

from .place import TESTBED, Place
from .report import Report, Target
from .runner import Failed, Run

Figures = dict[str, float]
Contender = Callable[[], Figures]  # one run, and what it measured
Command = str | list[str]  # a line for bash, or a program and its arguments

SETTLE_SECONDS = 0.05  # sshd and the like are still tidying up when a launcher exits


class Bench:
    """Commands run in `folder`, with the build's bin/ and programs/ first in their PATH."""

    def __init__(self, place: Place, report: Report, rounds: int | None) -> None:
        self.tree = place.tree
        self.folder = place.folder
        self._place = place
        self._report = report
        self._rounds = rounds

    def run(self, command: Command, limit: float = 60, check: bool = True) -> Run:
        argv = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else command
        run = self._place.run(argv, limit)
        if check and run.status != 0:
            raise Failed(f"status {run.status}: {run.err.strip()[-400:]}")
        return run

    def as_root(self, host: str, *argv: str) -> None:
        """Changes a test host, or the "switch"."""
        subprocess.run([TESTBED, "root", "--on", host, *argv], cwd="/", check=True)

    def timed(self, command: Command, limit: float = 60) -> Contender:
        """Measures "ms", from the command's start to its exit."""
        return lambda: {"ms": self.run(command, limit).seconds * 1000}

    def printed(self, command: Command, limit: float = 60) -> Contender:
        """Takes the `name value` lines of the command's output, and passes over the others."""
        def contender() -> Figures:
            figures = {}
            for line in self.run(command, limit).out.splitlines():
                try:
                    name, value = line.split()
                    figures[name] = float(value)
                except ValueError:
                    continue
            return figures
        return contender

    def measure(self, contenders: Mapping[str, Contender], rounds: int = 9,
                warm_up: bool = True) -> dict[str, Figures]:
        """Medians, as result[figure][contender]. One that fails drops out, and its figures read NaN."""
        samples: dict[str, list[Figures]] = {name: [] for name in contenders}
        for turn in range(-warm_up, self._rounds or rounds):
            names = list(samples)
            first = turn % max(len(names), 1)  # so that none always follows the same one
            for name in names[first:] + names[:first]:
                time.sleep(SETTLE_SECONDS)
                try:
                    figures = contenders[name]()
                except Failed as failure:
                    print(f"  ({name} failed: {failure})", file=sys.stderr)
                    del samples[name]
                    continue
                if turn >= 0:
                    samples[name].append(figures)

        medians: dict[str, Figures] = defaultdict(lambda: dict.fromkeys(contenders, math.nan))
        for name, runs in samples.items():
            for figure in {figure for run in runs for figure in run}:
                medians[figure][name] = statistics.median(run[figure] for run in runs if figure in run)
        return medians

    def row(self, work: str, unit: str, figures: Figures, target: Target | None = None) -> None:
        """The first of `figures` is ours; the rest are peers and floors."""
        (_, ours), *beside = figures.items()
        self._report.row(work, unit, ours, dict(beside), target)
