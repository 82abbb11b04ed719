"""What yrun adds to a bare srun of the same program, inside an allocation."""

from ..harness import Bench, at_most

HOSTS = 16
TESTBED_OPTIONS = ["--slurm"]


def launch(bench: Bench, work: str, hosts: int, ranks_each: int) -> None:
    nodes = f"node[1-{hosts}]"
    granted = bench.run(["salloc", "--no-shell", "--nodelist", nodes, "--nodes", str(hosts),
                         "--ntasks-per-node", str(ranks_each)]).err
    job = granted.split("Granted job allocation")[1].split()[0]
    inside = ["env", f"SLURM_JOB_ID={job}", f"SLURM_JOB_NODELIST={nodes}", f"SLURM_JOB_NUM_NODES={hosts}",
              f"SLURM_NTASKS={hosts * ranks_each}", f"SLURM_NTASKS_PER_NODE={ranks_each}",
              f"SLURM_TASKS_PER_NODE={ranks_each}(x{hosts})"]
    ms = bench.measure({
        "yrun": bench.timed([*inside, "yrun", "/bin/true"]),
        "srun": bench.timed([*inside, "srun", "/bin/true"]),
    })["ms"]
    bench.run(["scancel", job])
    bench.row(work, "ms", ms, at_most(1.25 * ms["srun"], "1.25 x srun"))


def bench_16_hosts(bench: Bench) -> None:
    launch(bench, f"{HOSTS} hosts inside Slurm", HOSTS, 1)


def bench_32_ranks(bench: Bench) -> None:
    launch(bench, "4 hosts of 8 ranks inside Slurm", 4, 8)
