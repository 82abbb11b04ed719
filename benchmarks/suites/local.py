"""The launcher on one machine: starting ranks, carrying their output, and ending a job."""

import time

from ..harness import Bench, Contender, at_most
from ._launchers import HYDRA, MPIRUN, YRUN, compare_output, labelled

HOSTS = 0


def bench_ranks(bench: Bench) -> None:
    job = ["-n", "256", "/bin/true"]
    ms = bench.measure({
        "yrun": bench.timed([*YRUN, *job]),
        "Hydra": bench.timed([*HYDRA, *job]),
        "mpirun": bench.timed([*MPIRUN, *job], limit=10),
        "floor": bench.timed(["launch_probe", "spawn", "256", "/bin/true"]),
    })["ms"]
    bench.row("256 local ranks", "ms", ms, at_most(1.2 * ms["floor"], "1.2 x floor"))


def bench_output(bench: Bench) -> None:
    compare_output(bench, "4 local ranks", labelled(4), ranks=4, times_hydra=10)


def bench_memory(bench: Bench) -> None:
    contenders = {name: bench.printed(["launch_probe", "stall", *words, "launch_probe", "print", "1000000"])
                  for name, words in labelled(4).items()}
    megabytes = bench.measure(contenders, rounds=1, warm_up=False)["megabytes"]
    bench.row("Memory behind a stalled reader", "MB", megabytes, at_most(48))


def bench_crash(bench: Bench) -> None:
    """A child of each rank holds its pipes for 3 s, so a figure near that means "not until they close"."""
    rank = """ulimit -c 0; sleep 3 &
        mkdir crashing 2>/dev/null || exec sleep 3
        sleep 0.2; date +%s.%N >crashed; kill -SEGV $$"""

    def contender(launcher: list[str]) -> Contender:
        def crash() -> dict[str, float]:
            bench.run([*launcher, "-n", "4", "sh", "-c", rank], check=False)
            ended = time.time()
            (bench.folder / "crashing").rmdir()
            return {"ms": (ended - float((bench.folder / "crashed").read_text())) * 1000}
        return crash

    contenders = {"yrun": contender(YRUN), "Hydra": contender(HYDRA), "mpirun": contender(MPIRUN)}
    ms = bench.measure(contenders, rounds=3, warm_up=False)["ms"]
    bench.row("From a rank's crash to the exit", "ms", ms, at_most(500))
