"""Whole programs, written as for threads, on two hosts: beside one thread, two threads and MPI."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from ..harness import Bench, at_most
from ..harness.bench import Contender, Figures
from ..harness.place import TESTBED
from .pages import ON_OWN_CORE

HOSTS = 2

ROUNDS, LIMIT_SECONDS = 3, 20
ONE, TWO, MPI = "1 thread", "2 threads", "Open MPI"

# the most that each may take on two hosts, as a multiple of one thread's time
TARGETS = {
    "hash_atomic": 2, "hash_striped": 1.5, "hash_buckets": 2, "tree": 0.8, "queue": 1.25, "stealing": 0.9,
    "union_find": 1.5, "particles": 1.1, "short_steps": 1.3, "pipeline": None, "bfs": None, "columns": None,
}
TARGETS_BY_MPI = {"cg_large": 1.15, "cg_small": 2}
REPEATED = ["hash_atomic", "hash_buckets", "queue", "particles"]  # under other conditions
SMALL = "20"  # percent of the work, where a program may be very slow


def on_hosts(bench: Bench, *command: str, setting: str = "", bound: bool = True) -> Contender:
    return bench.printed(["yrun", "-H", "node1,node2", *(["-x", setting] if setting else []),
                          *(ON_OWN_CORE if bound else []), *command], limit=LIMIT_SECONDS)


def on_threads(bench: Bench, threads: int, program: str, percent: str = "100") -> Contender:
    return bench.printed(["whole-pthreads", program, percent, str(threads)], limit=LIMIT_SECONDS)


def measure(bench: Bench, contenders: dict[str, Contender]) -> dict[str, Figures]:
    return bench.measure(contenders, rounds=ROUNDS, warm_up=False)


def compare(bench: Bench, program: str, times: float | None, yardstick: str, **peers: Contender) -> None:
    ms = measure(bench, {
        "bound": on_hosts(bench, "whole", program),
        "unbound": on_hosts(bench, "whole", program, bound=False),
        ONE: on_threads(bench, 1, program), TWO: on_threads(bench, 2, program), **peers,
    })["ms"]
    target = at_most(times * ms[yardstick], f"{times} x {yardstick}") if times else None
    for binding in ("bound", "unbound"):
        figures = {name: ms[name] for name in (binding, ONE, TWO, *peers)}
        bench.row(f"{program}, {binding}", "ms", figures, target)


def bench_threads(bench: Bench) -> None:
    for program, times in TARGETS.items():
        compare(bench, program, times, ONE)


def bench_mpi(bench: Bench) -> None:
    for program, times in TARGETS_BY_MPI.items():
        compare(bench, program, times, MPI, **{MPI: on_hosts(bench, "cg_mpi-openmpi", program)})


def bench_mprotect(bench: Bench) -> None:
    for program in REPEATED:
        ms = measure(bench, {
            access: on_hosts(bench, "whole", program, setting=f"YASMIN_PAGE_ACCESS={access}")
            for access in ("mprotect", "userfaultfd")
        })["ms"]
        bench.row(f"{program}, mprotect", "ms", ms, at_most(2 * ms["userfaultfd"], "2 x userfaultfd"))


def with_and_without_turns(bench: Bench, *command: str) -> dict[str, Contender]:
    return {f"turns {turns}": on_hosts(bench, *command, setting=f"YASMIN_TURNS={turns}")
            for turns in ("on", "off")}


def bench_turns_off(bench: Bench) -> None:
    for program in ("queue", "particles"):  # the hash tables would take minutes
        contenders = {**with_and_without_turns(bench, "whole", program, SMALL),
                      ONE: on_threads(bench, 1, program, SMALL)}
        bench.row(f"{program}, {SMALL}% of the work", "ms", measure(bench, contenders)["ms"])


@contextmanager
def added_delay(bench: Bench, microseconds: int) -> Iterator[None]:
    """Puts a delay line between node2 and the switch. It must not wait for the hosts' cores."""
    def set_links(*commands: str) -> None:
        for command in commands:
            bench.as_root("switch", "ip", "link", *command.split())

    set_links("add line type veth peer name line-port", "set line up", "set line-port master br0 up",
              "set node2-0 nomaster")
    command = ["chrt", "--fifo", "1", str(bench.tree / "programs/delay_line"),
               str(microseconds), "node2-0", "line"]
    with subprocess.Popen([TESTBED, "root", "--on", "switch", *command], cwd="/",
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as line:
        assert line.stdout and line.stdout.readline()
        yield
    set_links("del line", "set node2-0 master br0")


def bench_delay(bench: Bench) -> None:
    for delay in (100, 1000):
        with added_delay(bench, delay):
            for program in REPEATED:
                contenders = {"ours": on_hosts(bench, "whole", program), ONE: on_threads(bench, 1, program)}
                bench.row(f"{program}, {delay} us more each way", "ms", measure(bench, contenders)["ms"])


def bench_harm(bench: Bench) -> None:
    figures = measure(bench, with_and_without_turns(bench, "whole", "rings"))
    bench.row("requests and answers in rings", "ms", figures["ms"],
              at_most(1.25 * figures["ms"]["turns off"], "1.25 x turns off"))
    bench.row("their longest round trip", "ms", figures["longest_trip_ms"])

    figures = measure(bench, with_and_without_turns(bench, "whole", "bystander"))
    beside = figures["longest_beside_ms"]
    bench.row("longest wait beside a contended table", "ms", beside,
              at_most(2 * beside["turns off"], "2 x turns off"))
    bench.row("longest wait inside it", "ms", figures["longest_inside_ms"], at_most(250))
    bench.row("additions to it in that second", "M", figures["million_adds"])
