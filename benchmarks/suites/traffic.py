"""What the kernels ask of each host as the hosts grow in number.

Test hosts share this machine's cores, so these are counts and no times. They cover a kernel's whole run, with
its set-up and its check, and leave out the barriers' own messages, which do not pass through the servers.
"""

import re
import statistics

from ..harness import Bench
from .kernels import COMMUNICATION_BOUND, COMPUTE_BOUND
from .pages import KINDS

HOSTS = 32

REPORT = re.compile(r"(\d+) faults, (\d+) messages, (\d+) bytes")


def count(bench: Bench, kernel: str, kind: str, hosts: int) -> None:
    run = bench.run(["yrun", "-H", f"node[1-{hosts}]", "-x", "YASMIN_STATISTICS=on",
                     "kernels", KINDS[kind], "1", kernel], limit=300)
    faults, messages, size = (statistics.mean(map(int, column)) for column in zip(*REPORT.findall(run.err)))
    bench.row(f"{kernel}, {kind}, {hosts} hosts: per host", "MB",
              {"ours": size / 1e6, "faults": faults, "messages": messages})


def count_all(bench: Bench, kernels: list[str]) -> None:
    for kernel in kernels:
        for kind in KINDS:
            for hosts in (2, 4, 8, 16, 32):
                count(bench, kernel, kind, hosts)


def bench_compute_bound(bench: Bench) -> None:
    count_all(bench, COMPUTE_BOUND)


def bench_communication_bound(bench: Bench) -> None:
    count_all(bench, COMMUNICATION_BOUND)
