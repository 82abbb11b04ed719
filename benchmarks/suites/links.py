"""Large transfers over two links whose speed is limited, against the same job on one of them."""

from ..harness import Bench, at_least, at_most
from .pages import ON_OWN_CORE

HOSTS = 2
TESTBED_OPTIONS = ["--rails", "2"]

WORKS = {"put": "large put", "get": "large get", "put_mib": "1 MiB put", "pages": "pages read in order"}


def limit_rates(bench: Bench, *rates: str) -> None:
    for host in ("node1", "node2"):
        for rail, rate in enumerate(rates):
            bench.as_root(host, "tc", "qdisc", "replace", "dev", f"eth{rail}", "root", "tbf", "rate", rate,
                          "burst", "128k", "latency", "50ms")


def compare(bench: Bench, mib: int, factor: float, rule: str) -> dict[str, dict[str, float]]:
    job = ["-H", "node1,node2", *ON_OWN_CORE, "links", "bulk", str(mib)]
    rate = bench.measure({
        "both": bench.printed(["yrun", *job]),
        "eth1 alone": bench.printed(["yrun", "-x", "YASMIN_INTERFACES=eth1", *job]),
    }, rounds=3, warm_up=False)
    for figure, work in WORKS.items():
        bench.row(work, "MB/s", rate[figure], at_least(factor * rate[figure]["eth1 alone"], rule))
    return rate


def bench_equal(bench: Bench) -> None:
    limit_rates(bench, "1gbit", "1gbit")
    compare(bench, 16, 1.8, "1.8 x one of 1 Gbit/s")


def bench_unequal(bench: Bench) -> None:
    limit_rates(bench, "1gbit", "10gbit")
    rate = compare(bench, 64, 1, "the 10 Gbit/s one alone")
    bench.row("bytes on the links beyond the data", "%", rate["overhead_percent"], at_most(2))
