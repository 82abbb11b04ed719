"""Every feature of the launcher, at sizes that nothing was tuned to.

A row with "a tenth" beside it is judged by its growth: ten times the work may take fifteen times as long.
"CPU" is the time that yrun and what it started on its own host have computed.
"""

import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from ..harness import Bench, Contender, at_most

HOSTS = 13
TESTBED_OPTIONS = ["--slurm"]

ALL = ",".join(f"node{i + 1}" for i in range(HOSTS))
HYDRA = "mpiexec.hydra"
MB = 1_000_000


def timed(bench: Bench, line: str) -> Contender:
    def contender() -> dict[str, float]:
        (bench.folder / "line").write_text(line)  # it may be longer than one argument can be
        run = bench.run("source ./line", limit=15)
        return {"ms": run.seconds * 1000, "cpu": run.cpu_seconds * 1000}
    return contender


def compare(bench: Bench, work: str, ours: str, beside: Mapping[str, str] = {}) -> None:
    contenders = {name: timed(bench, line) for name, line in {"yrun": ours, **beside}.items()}
    figures = bench.measure(contenders, rounds=3, warm_up=False)
    ms = {name: figures["ms"][name] for name in contenders}
    target = at_most(15 * ms["a tenth"], "15 x a tenth") if "a tenth" in ms else None
    bench.row(work, "ms", {**ms, "CPU": figures["cpu"]["yrun"]}, target)


def grow(bench: Bench, work: str, size: int, ours: Callable[[int], str],
         beside: Mapping[str, str] = {}) -> None:
    """`work` has a place for the size."""
    compare(bench, work.format(f"{size:,}"), ours(size), {"a tenth": ours(size // 10), **beside})


def make_text(bench: Bench) -> None:
    bench.run("launch_probe print 500000 >text; head -c 50000000 /dev/urandom >binary")


def on_terminal(line: str) -> str:
    return f"script -qec {shlex.quote(line)} /dev/null >/dev/null"


def bench_ranks(bench: Bench) -> None:
    for n in (1, 37):
        compare(bench, f"{n} local", f"yrun -n {n} true",
                {"Hydra": f"{HYDRA} -n {n} true", "floor": f"launch_probe spawn {n} /bin/true"})
    grow(bench, "{} local", 2500, lambda n: f"yrun -n {n} true",
         {"floor": "launch_probe spawn 2500 /bin/true"})
    grow(bench, "{} with --bind-to core", 2500, lambda n: f"yrun -n {n} --oversubscribe --bind-to core true")
    grow(bench, "{} with --summary", 2500, lambda n: f"yrun -n {n} --summary summary true")
    grow(bench, "{} programs", 2500, lambda n: "yrun " + " : ".join(["-n 1 true"] * n))
    grow(bench, "{} restarts of 4 ranks", 100, lambda n: f"! yrun -n 4 --restarts {n} false")


def bench_endings(bench: Bench) -> None:
    def last_rank(n: int, command: str) -> str:
        return f"! yrun -n {n - 1} sleep 60 : -n 1 sh -c '{command}'"

    grow(bench, "{} ranks, the last fails", 2500, lambda n: last_rank(n, "exit 1"))
    grow(bench, "{} ranks, all fail, --keep-going", 2500, lambda n: f"! yrun -n {n} --keep-going false")
    grow(bench, "{} ranks, all crash, --keep-going", 370,
         lambda n: f"ulimit -c 0; ! yrun -n {n} --keep-going sh -c 'kill -SEGV $$'")


def bench_exchange(bench: Bench) -> None:
    job = "launch_probe exchange 10"
    compare(bench, "PMI, 37 ranks", f"yrun -n 37 {job}", {"Hydra": f"{HYDRA} -n 37 {job}"})
    grow(bench, "PMI, {} ranks get 10 keys each", 2500, lambda n: f"yrun -n {n} {job}")
    job = "-n 250 launch_probe exchange 250"
    compare(bench, "PMI, 250 ranks get every key", f"yrun {job}", {"Hydra": f"{HYDRA} {job}"})


def bench_arguments(bench: Bench) -> None:
    grow(bench, "{} variables, 37 ranks", 30_000, lambda n: f"launch_probe vary {n} yrun -n 37 true",
         {"floor": "launch_probe vary 30000 launch_probe spawn 37 /bin/true"})
    grow(bench, "{} times -x, 37 ranks", 10_000, lambda n: f"yrun $(seq -f '-x V%g=1' {n}) -n 37 true")
    grow(bench, "{} arguments, 37 ranks", 100_000, lambda n: f"yrun -n 37 true $(seq {n})",
         {"floor": "launch_probe spawn 37 /bin/true $(seq 100000)"})


def bench_output(bench: Bench) -> None:
    """Four ranks print 50 MB each."""
    make_text(bench)
    floor = {"floor": "cat text text text text | cat >/dev/null"}
    compare(bench, "200 MB of lines", "yrun -n 4 cat text | cat >/dev/null",
            {"Hydra": f"{HYDRA} -n 4 cat text | cat >/dev/null", **floor})
    for option in ("--timestamp", "--merge", "-o out", "-o out.%r"):
        compare(bench, f"The same with {option}", f"yrun -n 4 {option} cat text | cat >/dev/null")
    compare(bench, "200 MB of random bytes", "yrun -n 4 cat binary | cat >/dev/null")
    grow(bench, "4 lines of {} MB, labelled", 50,
         lambda n: f"yrun -n 4 -l head -c {n * MB} /dev/zero | cat >/dev/null")
    job = "-n 4 -l dd if=text bs=1 count=100000 status=none | cat >/dev/null"
    compare(bench, "400,000 writes of one byte", f"yrun {job}", {"Hydra": f"{HYDRA} {job}"})
    job = f"-n 4 head -c {5 * MB} text"
    compare(bench, "20 MB to a terminal", on_terminal(f"yrun {job}"),
            {"Hydra": on_terminal(f"{HYDRA} {job}"), "floor": on_terminal(f"head -c {20 * MB} text")})


def bench_many_writers(bench: Bench) -> None:
    make_text(bench)
    for option in ("-l", "--merge", "-o ranks/%r"):
        grow(bench, f"{{}} ranks print 50 kB, {option}", 2500,
             lambda n: f"yrun -n {n} {option} head -c 50000 text >/dev/null")
    grow(bench, "{} ranks hold half a line", 2500,
         lambda n: f"yrun -n {n} -l sh -c 'printf A; exec launch_probe exchange 0' >/dev/null")
    grow(bench, "{} ranks print to a terminal", 2500, lambda n: on_terminal(f"yrun -n {n} echo hello"))


def bench_input(bench: Bench) -> None:
    def feed(megabytes: int, launcher: str) -> str:
        return f"head -c {megabytes * MB} /dev/zero | {launcher} dd of=/dev/null bs=128k status=none"

    grow(bench, "{} MB into one rank", 1000, lambda n: feed(n, "yrun -n 1"), {"floor": feed(1000, "")})
    compare(bench, "1,000 MB into each of 4", feed(1000, "yrun -n 4 --stdin all"))
    grow(bench, "1 MB into each of {}", 1000, lambda n: feed(1, f"yrun -n {n} --stdin all"))
    compare(bench, "300 MB into a rank over ssh", feed(300, "yrun -H node1"), {"ssh": feed(300, "ssh node1")})


def bench_stage(bench: Bench) -> None:
    for megabytes in (10, 100):
        shutil.copy("/bin/true", bench.folder / f"app{megabytes}")
        with open(bench.folder / f"app{megabytes}", "ab") as program:
            program.write(bytes(megabytes * MB))
    hosts = "node1,node2,node3"
    copies = f"for host in {hosts.replace(',', ' ')}; do ssh $host 'cat >/tmp/app' <app100 & done; wait"
    grow(bench, "--stage {} MB to 3 hosts", 100, lambda n: f"yrun --stage -H {hosts} ./app{n}",
         {"ssh": copies})
    grow(bench, "--stage 10 MB as {} programs", 30,
         lambda n: f"yrun --stage -H node1:{n} " + " : ".join(["-n 1 ./app10"] * n))


@contextmanager
def booted(bench: Bench) -> Iterator[str]:
    bench.run(f"yasmin boot -H {ALL}")
    try:
        yield "yrun --booted"
    finally:
        bench.run("yasmin halt")


@contextmanager
def inside_slurm(bench: Bench) -> Iterator[str]:
    granted = bench.run(f"salloc --no-shell --nodes {HOSTS} --ntasks-per-node 1").err
    job = granted.split("Granted job allocation")[1].split()[0]
    try:
        yield (f"env SLURM_JOB_ID={job} SLURM_JOB_NODELIST='node[1-{HOSTS}]' SLURM_JOB_NUM_NODES={HOSTS} "
               f"SLURM_TASKS_PER_NODE='1(x{HOSTS})' yrun")
    finally:
        bench.run(f"scancel {job}")


def across_hosts(bench: Bench, how: str, yrun: str, peers: Mapping[str, str] = {}) -> None:
    make_text(bench)
    compare(bench, f"{HOSTS} hosts {how}", f"{yrun} true",
            {name: f"{peer} true" for name, peer in peers.items()})
    grow(bench, "{} ranks on each, with PMI", 190, lambda n: f"{yrun} --ppn {n} launch_probe exchange 10")
    compare(bench, "20 MB of lines from each", f"{yrun} -l head -c {20 * MB} text >/dev/null")
    compare(bench, "20 MB into each", f"head -c {20 * MB} text | {yrun} --stdin all sh -c 'cat >/dev/null'")
    compare(bench, "3,000 variables", f"launch_probe vary 3000 {yrun} true",
            {name: f"launch_probe vary 3000 {peer} true" for name, peer in peers.items()})
    compare(bench, "--ppn cores", f"{yrun} --ppn cores true")


def bench_ssh(bench: Bench) -> None:
    across_hosts(bench, "over ssh", f"yrun -H {ALL}", {"Hydra": f"{HYDRA} -hosts {ALL} -n {HOSTS}"})


def bench_booted(bench: Bench) -> None:
    with booted(bench) as yrun:
        across_hosts(bench, "booted", yrun)
        compare(bench, "yasmin status", "yasmin status")


def bench_slurm(bench: Bench) -> None:
    with inside_slurm(bench) as yrun:
        across_hosts(bench, "inside Slurm", yrun, {"srun": yrun.removesuffix("yrun") + "srun"})


def bench_tools(bench: Bench) -> None:
    launch = {"a job": f"yrun -H {ALL} true"}
    compare(bench, f"yasmin boot and halt, {HOSTS} hosts", f"yasmin boot -H {ALL} && yasmin halt", launch)
    compare(bench, f"yasmin doctor, {HOSTS} hosts", f"yasmin doctor -H {ALL}", launch)

    bench.run("""key=$(ssh-keyscan -t ed25519 node1 | cut -d' ' -f2-)
        seq -f "other%g $key" 10000 >known; ssh-keygen -Hf known""")
    option = "GlobalKnownHostsFile=known"
    compare(bench, "10,000 more hashed known hosts", f"yrun -H {ALL} --ssh-option '{option}' true", launch)


def bench_hostfiles(bench: Bench) -> None:
    for n in (10_000, 100_000):
        (bench.folder / f"lines{n}").write_text("".join(f"n{i}.cluster slots=4\n" for i in range(n)))
        groups = "".join(f"  g{i}: n[{i * 100}-{i * 100 + 99}]\n" for i in range(n // 100))
        (bench.folder / f"groups{n}").write_text("groups:\n" + groups)

    def plan(words: str) -> str:
        return f"yrun --dry-run {words} app >/dev/null"

    grow(bench, "{} hosts, half excluded", 100_000, lambda n: plan(f"-f lines{n} --exclude n[1-{n // 2}]"))
    grow(bench, "{} hosts, half picked", 100_000, lambda n: plan(f"-f lines{n} -H n[1-{n // 2}]"))
    grow(bench, "{} hosts, dealt in turn", 100_000, lambda n: plan(f"-f lines{n} --map-by node"))
    grow(bench, "{} hosts in groups of 100", 100_000, lambda n: plan(f"-f groups{n}"))
    grow(bench, "{} hosts, a program for each group", 100_000,
         lambda n: plan(f"-f groups{n} --exclude n[1-{n // 100 - 2}]00 "
                        + " app : ".join(f"-host @g{i}" for i in range(n // 100))))
