"""FFT, LU, radix sort, N-body and a stencil on two hosts of one core each, in both kinds of paged memory."""

from ..harness import Bench, at_least, at_most
from .links import limit_rates
from .pages import KINDS, ON_OWN_CORE

HOSTS = 2
TESTBED_OPTIONS = ["--rails", "2"]

COMPUTE_BOUND = ["lu", "nbody", "stencil"]
COMMUNICATION_BOUND = ["fft", "radix"]


def job(kind: str, interfaces: str, kernels: list[str]) -> list[str]:
    return ["yrun", "-H", "node1,node2", "-x", f"YASMIN_INTERFACES={interfaces}", *ON_OWN_CORE,
            "kernels", KINDS[kind], "0", *kernels]


def bench_speed(bench: Bench) -> None:
    ms = bench.measure({
        **{kind: bench.printed(job(kind, "eth0", [])) for kind in KINDS},
        "2 threads": bench.printed(["kernels-pthreads", "2", "0"]),
    }, rounds=5, warm_up=False)
    for kernel in COMPUTE_BOUND + COMMUNICATION_BOUND:
        threads = ms[kernel]["2 threads"]
        for kind in KINDS:
            bench.row(f"{kernel}, {kind}", "ms", {"ours": ms[kernel][kind], "2 threads": threads},
                      at_most(threads / 0.8, "80% of threads' speed") if kernel in COMPUTE_BOUND else None)


def bench_two_links(bench: Bench) -> None:
    limit_rates(bench, "1gbit", "1gbit")
    ms = bench.measure({
        f"{kind} {interfaces}": bench.printed(job(kind, interfaces, COMMUNICATION_BOUND))
        for kind in KINDS for interfaces in ("eth0,eth1", "eth0")
    }, rounds=3, warm_up=False)
    for kernel in COMMUNICATION_BOUND:
        for kind in KINDS:
            two, one = ms[kernel][f"{kind} eth0,eth1"], ms[kernel][f"{kind} eth0"]
            bench.row(f"{kernel}, {kind}: gain of a 2nd 1 Gbit/s", "%",
                      {"ours": 100 * (one / two - 1), "ms on two": two, "ms on one": one}, at_least(40))
