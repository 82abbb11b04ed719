"""The launcher across hosts: output, booted hosts, and a host that vanishes."""

import math
import shlex
import threading
import time

from ..harness import Bench, at_most
from ._launchers import HYDRA, compare_output, equal_key_exchange, labelled

HOSTS = 16


def bench_output(bench: Bench) -> None:
    compare_output(bench, "2 hosts", labelled(4, "node1:2,node2:2"), ranks=4, times_hydra=3)


def bench_booted(bench: Bench) -> None:
    hosts = ",".join(f"node{i + 1}" for i in range(HOSTS))

    def launch(work: str) -> None:
        ms = bench.measure({
            "yrun": bench.timed(["yrun", "--booted", "/bin/true"]),
            "Hydra": bench.timed([*HYDRA, "-hosts", hosts, "-n", str(HOSTS), "/bin/true"]),
        }, rounds=7)["ms"]
        bench.row(work, "ms", ms, at_most(ms["Hydra"] / 40, "Hydra / 40"))

    bench.run(["yasmin", "boot", "-H", hosts])
    try:
        launch("16 booted hosts")
        with equal_key_exchange(bench):
            launch("16 booted hosts, at equal key exchange")
    finally:
        bench.run(["yasmin", "halt"])


def bench_vanished(bench: Bench) -> None:
    """All launchers at once, for 25 s at most. One that has not noticed by then gets no figure."""
    launchers = labelled(2, "node1,node2")
    cut_at = math.nan

    def cut() -> None:
        nonlocal cut_at
        deadline = time.time() + 10
        while len(list(bench.folder.glob("running.*"))) < 2 * len(launchers) and time.time() < deadline:
            time.sleep(0.05)
        bench.as_root("switch", "ip", "link", "set", "node2-0", "down")
        cut_at = time.time()

    rank = shlex.join(["sh", "-c", "touch running.$$; exec sleep 30"])
    jobs = [f"(timeout -s KILL 27 {shlex.join(words)} {rank}; [ $? = 137 ] || date +%s.%N >{name}.ended) &"
            for name, words in launchers.items()]
    cutter = threading.Thread(target=cut)
    cutter.start()
    try:
        bench.run(" ".join([*jobs, "wait"]))
    finally:
        cutter.join()
        bench.as_root("switch", "ip", "link", "set", "node2-0", "up")
    ends = {name: bench.folder / f"{name}.ended" for name in launchers}
    seconds = {name: float(end.read_text()) - cut_at if end.exists() else math.nan
               for name, end in ends.items()}
    bench.row("Noticing a host that vanished", "s", seconds, at_most(20))
