"""What profiling costs: the kernels on two hosts, with and without it."""

from ..harness import Bench, at_most
from .kernels import COMMUNICATION_BOUND, COMPUTE_BOUND
from .pages import KINDS, ON_OWN_CORE

HOSTS = 2


def overhead(bench: Bench, kind: str) -> None:
    def job(*options: str) -> list[str]:
        return ["yrun", "-H", "node1,node2", *options, *ON_OWN_CORE, "kernels", KINDS[kind], "0"]

    ms = bench.measure({"on": bench.printed(job("--profile", "report.html")), "off": bench.printed(job())},
                       warm_up=False)
    for kernel in COMPUTE_BOUND + COMMUNICATION_BOUND:
        on, off = ms[kernel]["on"], ms[kernel]["off"]
        bench.row(f"{kernel}, {kind}: cost of --profile", "%",
                  {"ours": 100 * (on / off - 1), "ms with": on, "ms without": off}, at_most(5))


def bench_coherent(bench: Bench) -> None:
    overhead(bench, "coherent")


def bench_release(bench: Bench) -> None:
    overhead(bench, "release")


def bench_start_and_end(bench: Bench) -> None:
    ms = bench.measure({"ours": bench.timed("yrun -H node1,node2 --profile report.html ring"),
                        "without": bench.timed("yrun -H node1,node2 ring")})
    bench.row("a profiled job that does next to nothing", "ms", ms["ms"])
