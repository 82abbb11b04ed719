"""Posted calls, yasmin::Map and all-to-all on two hosts of one core each, beside every MPI that is built."""

import math

from ..harness import Bench, Figures, at_most
from .pages import ON_OWN_CORE

HOSTS = 2

MPIS = {"MPICH 4": "mpich", "Open MPI 4": "openmpi", "MPICH 5": "mpich5", "Open MPI 5": "openmpi5"}
# Test hosts share a kernel, through which a library could copy from one to the other.
OVER_TCP = ["-x", "UCX_TLS=tcp,self"]


def compare(bench: Bench, workload: str, size: int, *also: str) -> Figures:
    """Microseconds of our version, of the workloads in `also`, and of each MPI's version."""
    def job(program: str, work: str) -> list[str]:
        return ["yrun", "-H", "node1,node2", *OVER_TCP, *ON_OWN_CORE, program, work, str(size)]

    figures = bench.measure({
        **{work: bench.printed(job("irregular", work)) for work in (workload, *also)},
        **{name: bench.printed(job(f"irregular-{build}", workload), limit=20)
           for name, build in MPIS.items() if (bench.tree / f"programs/irregular-{build}").exists()},
    }, rounds=7, warm_up=False)
    if len({check for check in figures["check"].values() if not math.isnan(check)}) > 1:
        raise RuntimeError(f"the results of {workload} differ: {figures['check']}")
    return figures["us"]


def of_peers(us: Figures, unit: float) -> Figures:
    return {name: time / unit for name, time in us.items() if name in MPIS}


def bench_kmers(bench: Bench) -> None:
    for count in (200_000, 2_000_000, 20_000_000):
        us = compare(bench, "kmers", count, "peek", "map")
        peers = of_peers(us, 1000)
        best = min((time for time in peers.values() if not math.isnan(time)), default=math.nan)
        bench.row(f"Count {count:,} k-mers by posts", "ms", {"ours": us["kmers"] / 1000, **peers},
                  at_most(0.8 * best, "0.8 x the best MPI"))
        bench.row("The same with sci_post_peek", "ms", {"ours": us["peek"] / 1000, **peers})
        bench.row("The same in a yasmin::Map", "ms", {"ours": us["map"] / 1000, **peers})


def bench_bfs(bench: Bench) -> None:
    for vertices in (100_000, 4_000_000):
        us = compare(bench, "bfs", vertices)
        bench.row(f"Search {vertices:,} vertices", "ms", {"ours": us["bfs"] / 1000, **of_peers(us, 1000)})


def bench_alltoall(bench: Bench) -> None:
    for size in (8, 64 << 10, 4 << 20):
        us = compare(bench, "alltoall", size)
        bench.row(f"All-to-all, {size:,} bytes each", "us", {"ours": us["alltoall"], **of_peers(us, 1)})
