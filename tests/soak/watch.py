"""watch.py SECONDS RANKS COMMAND...: runs mixed_job through COMMAND, and fails if a process of it grows.

COMMAND must become a yrun that labels lines. The job works in stages, and is measured whenever it is idle.
Its hosts must share this one's process ids, and each have a network namespace, as test hosts do.
"""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import IO

STAGES = 16
OURS = {"yrun", "yasmin-relay", "yasmin-reaper", "yasmin-agent", "yasmin-server"}
# What a process may have beyond its largest early value. Allocators settle slowly.
SLACK = {"private KiB": 384, "shared KiB": 384, "descriptors": 0, "mappings": 4, "threads": 0}
# Bounded logs and pools take some hundred rounds to fill, so a short run finds only large leaks of memory.
SETTLED_ROUNDS, EARLY_SLACK = 1000, SLACK | {"private KiB": 4096, "shared KiB": 2048, "mappings": 32}

Usage = dict[str, int]


class Job:
    """Drives mixed_job, and checks that each rank's lines arrive whole and in order."""

    def __init__(self, ranks: int, commands: IO[str], lines: IO[str]) -> None:
        self.commands, self.lines = commands, lines
        self.rounds = [0] * ranks
        self.places: dict[int, tuple[int, str]] = {}  # each rank's process and host

    def work(self, seconds: float) -> None:
        print(seconds, file=self.commands, flush=True)
        self.places.clear()
        while len(self.places) < len(self.rounds):
            line = self.lines.readline()
            if not line:
                sys.exit("the job has ended early")
            label, verb, number, rest = line.split()
            rank = int(label.strip("[]"))
            if verb == "idle":
                self.places[rank] = int(number), rest
            elif (verb, int(number), rest) == ("round", self.rounds[rank], "0" * (int(number) % 200 + 1)):
                self.rounds[rank] += 1
            else:
                sys.exit(f"a line is wrong or out of turn: {line}")


def network_of(process: int) -> str:
    return os.readlink(f"/proc/{process}/ns/net")


def name_processes(yrun: int, places: dict[int, tuple[int, str]]) -> dict[int, str]:
    hosts = {network_of(process): host for process, host in [(yrun, "head"), *places.values()]}
    names = {}
    for process in (int(entry) for entry in os.listdir("/proc") if entry.isdigit()):
        try:
            command, host = Path(f"/proc/{process}/comm").read_text().strip(), hosts.get(network_of(process))
        except OSError:
            continue
        if host and command in OURS:
            names[process] = f"{command} on {host}"
    return names | {process: f"rank {rank} on {host}" for rank, (process, host) in places.items()}


def measure(process: int) -> Usage:
    folder = Path(f"/proc/{process}")
    totals = dict(line.split()[:2] for line in (folder / "smaps_rollup").read_text().splitlines())
    return {
        "private KiB": int(totals["Anonymous:"]),
        "shared KiB": int(totals["Pss_Shmem:"]),
        "descriptors": len(os.listdir(folder / "fd")),
        "mappings": len((folder / "maps").read_text().splitlines()),
        "threads": len(os.listdir(folder / "task")),
    }


def report(histories: dict[str, list[Usage]], slacks: Usage) -> list[str]:
    """Prints a table, and returns what has grown: what stays above its first half for the last quarter."""
    grown = []
    print(f"{'at a quarter, half and the end':32}" + "".join(f"{what:>20}" for what in SLACK))
    for name, history in sorted(histories.items()):
        print(f"{name:32}", end="")
        for what, slack in slacks.items():
            values = [usage[what] for usage in history]
            print(f"{f'{values[STAGES // 4 - 1]} {values[STAGES // 2 - 1]} {values[-1]}':>20}", end="")
            if min(values[-STAGES // 4:]) > max(values[:STAGES // 2]) + slack:
                grown.append(f"{name} grows in {what}: {values}")
        print()
    return grown


def main() -> None:
    seconds, ranks, command = float(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    histories: dict[str, list[Usage]] = defaultdict(list)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as yrun:
        assert yrun.stdin and yrun.stdout
        job = Job(ranks, yrun.stdin, yrun.stdout)
        names: dict[int, str] = {}
        for _ in range(STAGES):
            job.work(seconds / STAGES)
            names = names or name_processes(yrun.pid, job.places)
            for process, name in names.items():
                histories[name].append(measure(process))
    if yrun.returncode != 0:
        sys.exit(f"the job ended with status {yrun.returncode}")
    grown = report(histories, SLACK if job.rounds[0] >= SETTLED_ROUNDS else EARLY_SLACK)
    print(f"{job.rounds[0]} rounds, every result right", *grown, sep="\n")
    sys.exit(1 if grown else 0)


if __name__ == "__main__":
    main()
