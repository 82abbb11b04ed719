"""From start to exit of /bin/true, once on each of several hosts that are reached over ssh."""

from ..harness import Bench, at_most
from ._launchers import equal_key_exchange

HOSTS = 16


def launch(bench: Bench, count: int, share_of_hydra: int, rounds: int) -> None:
    names = [f"node{i + 1}" for i in range(count)]
    hosts = ",".join(names)
    contenders = {
        "yrun": bench.timed(["yrun", "-H", hosts, "/bin/true"]),
        "yrun --via ssh": bench.timed(["yrun", "--via", "ssh", "-H", hosts, "/bin/true"]),
        "Hydra": bench.timed(["mpiexec.hydra", "-hosts", hosts, "-n", str(count), "/bin/true"]),
        "pdsh": bench.timed(["pdsh", "-S", "-R", "ssh", "-w", hosts, "/bin/true"]),
        "mpirun": bench.timed(["mpirun.openmpi", "-H", hosts, "/bin/true"]),
        "floor": bench.timed(["ssh_floor", "/bin/true", *names]),
    }

    def compare(work: str) -> None:
        ms = bench.measure(contenders, rounds)["ms"]
        bench.row(work, "ms", ms, at_most(ms["Hydra"] / share_of_hydra, f"Hydra / {share_of_hydra}"))

    compare(f"{count} hosts over ssh")
    with equal_key_exchange(bench):
        compare(f"{count} hosts over ssh, at equal key exchange")


def bench_4_hosts(bench: Bench) -> None:
    launch(bench, 4, share_of_hydra=4, rounds=9)


def bench_16_hosts(bench: Bench) -> None:
    launch(bench, 16, share_of_hydra=3, rounds=5)
