"""OpenSHMEM on one host and over TCP, beside Open MPI's and against the floors measured by the same job."""

import math
import os

from ..harness import Bench, at_least, at_most
from ..harness.bench import Contender, Figures

HOSTS = 2

PEER = "Open MPI"
TCP, CORES = "TCP latency", "core-to-core latency"  # the floors between hosts and within one
# Without the first option, Open MPI's OpenSHMEM crashes at exit.
OSHRUN = ["oshrun", "--mca", "memory", "^patcher", "--bind-to", "none", "--oversubscribe"]
# Test hosts share the machine's cores, so each rank of a pair is given one, as on real hosts.
ON_OWN_CORE = ["sh", "-c", 'exec taskset -c "$((OMPI_COMM_WORLD_RANK % $(nproc --all)))" "$@"', "-"]
ONE_HOST, TWO_HOSTS = "head:2", "node1:1,node2:1"
PLACES = {"1 host": ONE_HOST, "2 hosts": TWO_HOSTS}

STREAMS = {"put": "8-byte put, in a stream", "add": "atomic add, in a stream"}
FETCHES = {"get": "8-byte get", "fetch_add": "fetch-and-add"}
COLLECTIVES = {"barrier": "barrier", "sum": "8-byte sum"}


def both(bench: Bench, hosts: str, *parts: str, floors: bool = False,
         bound: bool = True) -> dict[str, Contender]:
    ranks = sum(int(host.split(":")[1]) for host in hosts.split(","))
    job = ["-H", hosts, "-n", str(ranks), *(ON_OWN_CORE if ranks == 2 and bound else [])]
    # Unless it is told that the ranks share cores, Open MPI spins through whole time slices.
    yielding = ["--mca", "mpi_yield_when_idle", "1"] if ranks > (os.cpu_count() or 1) else []
    return {
        "ours": bench.printed(["yrun", *job, "one_sided", *["floors"] * floors, *parts]),
        PEER: bench.printed([*OSHRUN, *yielding, "-x", "PATH", "-x", "SHMEM_SYMMETRIC_SIZE=256M", *job,
                             "one_sided-openmpi", *parts], limit=120),
    }


def time_pair(bench: Bench, hosts: str) -> dict[str, Figures]:
    contenders = both(bench, hosts, "pair", floors=True)
    for name, build in (("MPICH's MPI", "mpich"), ("Open MPI's MPI", "openmpi")):
        contenders[name] = bench.printed(["yrun", "-H", hosts, *ON_OWN_CORE, f"mpi_ping_pong-{build}"])
    return bench.measure(contenders, rounds=5, warm_up=False)


def against_peer(bench: Bench, work: str, us: Figures, parts: int) -> None:
    bench.row(work, "us", {"ours": us["ours"], PEER: us[PEER]},
              at_most(us[PEER] / parts, f"{PEER} / {parts}"))


def against_floor(bench: Bench, work: str, all_us: dict[str, Figures], figure: str, times: float, floor: str,
                  or_half: bool = False) -> None:
    us = {name: time for name, time in all_us[figure].items() if name == "ours" or not math.isnan(time)}
    unit = us["ours"] / all_us[f"{figure}_floors"]["ours"]  # the floor as measured between our rounds
    bound = max(times * unit, us.get(PEER, 0) / 2 if or_half else 0)
    bench.row(work, "us", {**us, floor: unit}, at_most(bound, "half, or " * or_half + f"{times} x {floor}"))


def bench_host(bench: Bench) -> None:
    us = time_pair(bench, ONE_HOST)
    against_floor(bench, "1 host: put ping-pong, one way", us, "ping_pong", 1.25, CORES)
    for figure, work in (STREAMS | FETCHES).items():
        against_peer(bench, f"1 host: {work}", us[figure], 2)
    for figure, work in COLLECTIVES.items():
        against_floor(bench, f"1 host: {work}", us, figure, 1.25, CORES, or_half=True)
    against_floor(bench, "1 host: lock, get, put, unlock", us, "lock", 2, CORES, or_half=True)
    against_floor(bench, "1 host: 1 MiB put", us, "put_mib", 1.05, "memcpy")


def bench_network(bench: Bench) -> None:
    us = time_pair(bench, TWO_HOSTS)
    against_floor(bench, "2 hosts: put ping-pong, one way", us, "ping_pong", 1.25, TCP)
    for figure, work in STREAMS.items():
        against_peer(bench, f"2 hosts: {work}", us[figure], 50)
    for figure, work in (FETCHES | COLLECTIVES).items():
        against_floor(bench, f"2 hosts: {work}", us, figure, 2.5 if figure in FETCHES else 1.25, TCP)
    barrier, swaps = us["barrier_beside_swap"]["ours"], us["barrier_beside_swap_floors"]["ours"]
    bench.row("2 hosts: barrier, again", "us", {"ours": barrier, "both send at once, raw": barrier / swaps})
    against_floor(bench, "2 hosts: lock, get, put, unlock", us, "lock", 3.75, TCP, or_half=True)
    against_floor(bench, "2 hosts: 1 MiB put", us, "put_mib", 1.15, "raw TCP")


def bench_unbound(bench: Bench) -> None:
    us = bench.measure(both(bench, TWO_HOSTS, "pair", floors=True, bound=False), rounds=5, warm_up=False)
    against_floor(bench, "2 hosts, unbound: lock, get, put, unlock", us, "lock", 3.75, TCP)


def bench_start(bench: Bench) -> None:
    ms = bench.measure({"ours": bench.timed(["yrun", "-n", "2", "one_sided"]),
                        "oshrun": bench.timed([*OSHRUN, "-n", "2", "one_sided-openmpi"])}, rounds=5)["ms"]
    bench.row("Start and end, 2 local PEs", "ms", ms, at_most(ms["oshrun"] / 20, "oshrun / 20"))


def bench_threads(bench: Bench) -> None:
    figures = bench.measure({name: bench.printed(["yrun", "-H", hosts, "one_sided", "threads"])
                             for name, hosts in PLACES.items()}, rounds=3, warm_up=False)
    for place, other, label, times in (("1 host", "one_thread", "one thread", 1.8),
                                       ("2 hosts", "one_context", "one context", 1.5)):
        beside = figures[other][place]
        bench.row(f"{place}: puts of 2 threads, a context each", "M/s",
                  {"ours": figures["own_contexts"][place], label: beside},
                  at_least(times * beside, f"{times} x {label}"))
    bulk = figures["bulk"]["2 hosts"]
    bench.row("2 hosts: quiet beside a 64 MiB put", "us",
              {"ours": figures["quiet_beside_bulk"]["2 hosts"], "that put": bulk},
              at_most(bulk / 5, "that put / 5"))


def show_each(bench: Bench, place: str, us: dict[str, Figures], times_peer: dict[str, float]) -> None:
    """A row for each figure. Those named "CALL_SIZE" come in the order of their sizes."""
    def parse(figure: str) -> tuple[str, int]:
        call, _, size = figure.partition("_")
        return call, int(size or 0)

    for figure in sorted(us, key=parse):
        call, size = parse(figure)
        times = times_peer.get(call, 1)
        bench.row(f"{place}: {call}" + (f", {size:,} bytes" if size else ""), "us", us[figure],
                  at_most(times * us[figure][PEER], f"{times} x {PEER}"))


def bench_sizes(bench: Bench) -> None:
    for place, hosts in PLACES.items():
        # Within a host both end up in the same memcpy, so only noise tells them apart.
        slack = dict.fromkeys(("put", "get"), 1.1) if hosts == ONE_HOST else {}
        show_each(bench, place, bench.measure(both(bench, hosts, "sizes"), rounds=3, warm_up=False), slack)


def collectives(bench: Bench, ranks: int, hosts: str) -> None:
    us = bench.measure(both(bench, hosts, "collectives"), rounds=3, warm_up=False)
    show_each(bench, f"{ranks} PEs, {'2 hosts' if ',' in hosts else '1 host'}", us,
              {"barrier": 0.5} if hosts == "head:8" else {})


def bench_collectives(bench: Bench) -> None:
    for ranks in (2, 4, 8, 16):
        collectives(bench, ranks, f"head:{ranks}")


def bench_spread(bench: Bench) -> None:
    for ranks in (2, 4, 16):
        collectives(bench, ranks, f"node1:{ranks // 2},node2:{ranks // 2}")
