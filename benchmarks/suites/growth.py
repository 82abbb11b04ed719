"""What a job costs from 2 to 64 hosts of one rank each. All of them share this machine's cores."""

from ..harness import Bench

HOSTS = 64
SIZES = (2, 4, 8, 16, 32, 64)


def launch(hosts: int, *program: str) -> list[str]:
    return ["yrun", "-H", f"node[1-{hosts}]", *program]


def bench_start(bench: Bench) -> None:
    for hosts in SIZES:
        ms = bench.measure({"ours": bench.timed(launch(hosts, "links")),
                            "/bin/true": bench.timed(launch(hosts, "/bin/true"))}, rounds=3, warm_up=False)
        bench.row(f"start and end, {hosts} hosts", "ms", ms["ms"])


def bench_barrier(bench: Bench) -> None:
    for hosts in SIZES:
        job = bench.printed(launch(hosts, "links", "barrier"))
        us = bench.measure({"ours": job}, rounds=3, warm_up=False)
        bench.row(f"barrier, {hosts} hosts", "us", us["barrier"])


def bench_footprint(bench: Bench) -> None:
    for hosts in (2, 16, 64):
        cost = bench.printed(launch(hosts, "links", "footprint"))()
        for figure, work, unit in (("descriptors", "descriptors", ""), ("heap_kib", "heap", "KiB")):
            bench.row(f"a rank's {work}, {hosts} hosts", unit,
                      {"ours": cost[figure], "after talking to all": cost[figure + "_all"]})
