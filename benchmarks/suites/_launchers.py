"""What the launcher's suites share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..harness import Bench, at_least, at_most

LINES = 2_000_000  # of 100 bytes

KEY_EXCHANGE = "ecdh-sha2-nistp256"  # also in ssh_floor.c

YRUN = ["yrun"]
HYDRA = ["mpiexec.hydra"]
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]


@contextmanager
def equal_key_exchange(bench: Bench) -> Iterator[None]:
    """By default ssh and libssh may choose different ones, and their costs differ widely."""
    bench.run(f"echo 'KexAlgorithms {KEY_EXCHANGE}' >>~/.ssh/config")
    try:
        yield
    finally:
        bench.run("sed -i '/^KexAlgorithms /d' ~/.ssh/config")


def labelled(ranks: int, hosts: str = "") -> dict[str, list[str]]:
    """Each launcher's words for that many ranks with labelled output."""
    where = ["-host", hosts] if hosts else []
    return {name: [*words, *where, "-n", str(ranks)] for name, words in
            {"yrun": [*YRUN, "-l"], "Hydra": [*HYDRA, "-l"], "mpirun": [*MPIRUN, "--tag-output"]}.items()}


def compare_output(bench: Bench, where: str, launchers: Mapping[str, list[str]], ranks: int,
                   times_hydra: int) -> None:
    probe = str(bench.tree / "programs/launch_probe")  # mpirun does not pass PATH on
    reader = [probe, "read", str(LINES)]
    contenders = {name: bench.printed([*reader, *words, probe, "print", str(LINES // ranks)])
                  for name, words in launchers.items()}
    contenders["one pipe"] = bench.printed([*reader, probe, "print", str(LINES)])
    figures = bench.measure(contenders, rounds=3, warm_up=False)
    rate = figures["rate"]
    bench.row(f"200 MB of labelled lines, {where}", "MB/s", rate,
              at_least(times_hydra * rate["Hydra"], f"{times_hydra} x Hydra"))
    bench.row("Torn lines among them", "", figures["torn"], at_most(0))
