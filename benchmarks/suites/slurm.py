"""What yrun adds to a bare srun of the same program, inside an allocation."""

from ..harness import Bench, at_most

HOSTS = 16
TESTBED_OPTIONS = ["--slurm"]


def bench_16_hosts(bench: Bench) -> None:
    granted = bench.run(["salloc", "--no-shell", "--nodes", str(HOSTS), "--ntasks-per-node", "1"]).err
    job = granted.split("Granted job allocation")[1].split()[0]
    inside = ["env", f"SLURM_JOB_ID={job}", f"SLURM_JOB_NODELIST=node[1-{HOSTS}]",
              f"SLURM_JOB_NUM_NODES={HOSTS}", f"SLURM_TASKS_PER_NODE=1(x{HOSTS})"]
    ms = bench.measure({
        "yrun": bench.timed([*inside, "yrun", "/bin/true"]),
        "srun": bench.timed([*inside, "srun", "/bin/true"]),
    })["ms"]
    bench.run(["scancel", job])
    bench.row(f"{HOSTS} hosts inside Slurm", "ms", ms, at_most(1.25 * ms["srun"], "1.25 x srun"))
