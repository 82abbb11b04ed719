"""From start to exit of MPI's hello, under yrun and under that MPI's own launcher."""

from ..harness import Bench, at_most

HOSTS = 4
NAMES = ",".join(f"node{i + 1}" for i in range(HOSTS))


def hello(bench: Bench, title: str, mpi: str, own: str, own_command: list[str]) -> None:
    program = f"{bench.tree}/programs/mpi_hello-{mpi}"
    ms = bench.measure({
        "yrun": bench.timed(["yrun", "-H", NAMES, program], limit=10),
        own: bench.timed([*own_command, program], limit=10),
        # What the library costs with no login to pay for: the same ranks, all on one host.
        "yrun on one host": bench.timed(["yrun", "-n", str(HOSTS), program], limit=10),
    }, rounds=5)["ms"]
    bench.row(f"{title} hello on {HOSTS} hosts", "ms", ms, at_most(0.6 * ms[own], f"0.6 x {own}"))


def bench_mpich(bench: Bench) -> None:
    hello(bench, "MPICH", "mpich", "Hydra", ["mpiexec.hydra", "-hosts", NAMES, "-n", str(HOSTS)])


def bench_openmpi(bench: Bench) -> None:
    hello(bench, "Open MPI", "openmpi", "mpirun", ["mpirun.openmpi", "-H", NAMES, "--bind-to", "none"])
