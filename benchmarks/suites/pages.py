"""Plain loads and stores between two hosts over TCP, against the floors measured by the same job."""

from ..harness import Bench, at_most

HOSTS = 2

# Test hosts share the machine's cores, so each is given one of its own, as a real host would have.
ON_OWN_CORE = ["sh", "-c", 'exec taskset -c "$((YASMIN_RANK % $(nproc --all)))" "$@"', "-"]

KINDS = {"coherent": "0", "release": "1"}

# figure, work, target as a multiple of the TCP latency
PAGE_ROWS = [
    ("barrier", "barrier", 1.5),
    ("read_in_order", "read 32 MiB in order, per page", 2),
    ("overwrite_and_read_back", "overwrite it, home reads it back, per page", 4),
    ("read_random", "read a random page", 5.5),
    ("read_all_at_random", "read all 32 MiB in random order, per page", 6.5),
    ("lock_at_once", "lock, increment, unlock; all at once", 8),
    ("lock_in_turn", "the same, in strict alternation", 6.5),
]


def compare(bench: Bench, kind: str, alternate_words_target: float) -> dict[str, dict[str, float]]:
    us = bench.measure({
        "two": bench.printed(["yrun", "-H", "node1,node2", *ON_OWN_CORE, "pages", KINDS[kind]]),
        "one": bench.printed(["yrun", "-H", "node1:2", *ON_OWN_CORE, "pages", KINDS[kind], "stencil"]),
    }, rounds=5, warm_up=False)
    latency = us["tcp_latency"]["two"]
    alternate_words = ("alternate_words", "write alternate words, per page", alternate_words_target)
    for figure, work, times in [*PAGE_ROWS, alternate_words]:
        bench.row(work, "us", {"ours": us[figure]["two"], "TCP latency": latency},
                  at_most(times * latency, f"{times} x TCP latency"))

    for figure, work in (("first_touch", "first touch, per page"),
                         ("write_in_turns", "move for writing, per page")):
        bench.row(work, "us", {"ours": us[figure]["two"], "TCP latency": latency})

    whole = us["whole_pages"]["two"]
    for parts, times in (("even", 6), ("aligned", 1.25)):
        bench.row(f"a step on four arrays, in {parts} parts", "us",
                  {"ours": us[f"{parts}_parts"]["two"], "whole pages": whole},
                  at_most(times * whole, f"{times} x whole pages"))

    alone = us["stencil_step"]["one"]
    bench.row("2048 x 2048 stencil, per step", "us", {"ours": us["stencil_step"]["two"], "one host": alone},
              at_most(1.25 * alone, "1.25 x one host"))
    return us


def bench_release(bench: Bench) -> None:
    compare(bench, "release", 12)


def bench_coherent(bench: Bench) -> None:
    us = compare(bench, "coherent", 40)
    raw = us["raw_mib"]["two"]
    for way in ("from", "to"):
        plain = us[f"memcpy_{way}"]["two"]
        bench.row(f"sci_memcpy {way} another host, per MiB", "us",
                  {"ours": us[f"sci_memcpy_{way}"]["two"], "memcpy": plain, "raw TCP": raw},
                  at_most(max(plain / 2, 1.25 * raw), "memcpy / 2, or 1.25 x raw TCP"))
    malloc = us["malloc"]["two"]
    bench.row("allocate and free locally", "us", {"ours": us["sci_heap_malloc"]["two"], "malloc": malloc},
              at_most(2 * malloc, "2 x malloc"))
