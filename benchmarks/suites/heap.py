"""Allocation in a fragmented heap on one host, beside the C library's malloc."""

from ..harness import Bench, at_most

HOSTS = 0

# The large blocks span 16 GiB, of which nothing is touched.
ALLOCATING = ["env", "YASMIN_MEMORY=64G", "allocating"]

# figure, work, what the figure that ends in "_few" has
FRAGMENTED = [
    ("churn", "free and allocate among a million blocks", "1,000 blocks"),
    ("large", "a large block after 64,000 holes", "1,000 holes"),
    ("aligned", "the same, aligned to 512 KiB", "1,000 holes"),
]


def bench_fragmented(bench: Bench) -> None:
    us = bench.measure({"ours": bench.printed([*ALLOCATING, "heap"]),
                        "malloc": bench.printed([*ALLOCATING, "malloc"])}, rounds=3, warm_up=False)
    for figure, work, few in FRAGMENTED:
        many, floor = us[f"{figure}_many"], us[f"{figure}_few"]["ours"]
        # A million blocks miss the processor's caches in any allocator. Among holes, malloc slows down.
        target = (at_most(many["malloc"], "malloc") if figure == "churn"
                  else at_most(3 * floor, f"3 x with {few}"))
        bench.row(work, "us", {**many, f"ours with {few}": floor}, target)
    loop = us["large_loop"]
    bench.row("allocate, touch and free 64 MiB", "us", loop, at_most(loop["malloc"], "malloc"))
