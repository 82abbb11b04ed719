"""Every feature of the runtime, side by side in each way of running it.

Rows have no targets: a figure far from its neighbours is the next to look into. Beyond two ranks, the times
are mostly waits for a core."""

import shlex
from collections.abc import Mapping

from ..harness import Bench
from .pages import KINDS, ON_OWN_CORE

HOSTS = 5


def compare(bench: Bench, ways: Mapping[str, tuple[str, str, list[str]]]) -> None:
    """A way is its hosts, its kind of segment and its settings."""
    def jobs(hosts: str, kind: str, settings: list[str]) -> str:
        launch = shlex.join(["env", f"YASMIN_PARMACS={kind}", *settings, "yrun", "-H", hosts, *ON_OWN_CORE])
        return f"{launch} sweep {KINDS[kind]} && {launch} sh -c 'exec sweep-parmacs $YASMIN_SIZE'"

    contenders = {name: bench.printed(jobs(*way), limit=300) for name, way in ways.items()}
    for work, figures in sorted(bench.measure(contenders, rounds=3, warm_up=False).items()):
        bench.row(work, "us", figures)


def bench_back_ends(bench: Bench) -> None:
    two = "node1,node2"
    compare(bench, {
        "two hosts": (two, "coherent", []),
        "release": (two, "release", []),
        "mprotect": (two, "coherent", ["YASMIN_PAGE_ACCESS=mprotect"]),
        "libfabric": (two, "coherent", ["YASMIN_TRANSPORT=ofi", "FI_PROVIDER=tcp;ofi_rxm"]),
        "one host": ("node1:2", "coherent", []),
    })


def bench_shapes(bench: Bench) -> None:
    compare(bench, {
        "5 x 1": ("node[1-5]", "coherent", []),
        "5 x 1 release": ("node[1-5]", "release", []),
        "4 + 3": ("node1:4,node2:3", "coherent", []),
        "1 x 7": ("node1:7", "coherent", []),
    })
