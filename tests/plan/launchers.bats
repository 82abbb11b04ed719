#!/usr/bin/env bats
# yrun beside Hydra and Open MPI's mpirun, over the table in launchers.txt.

load ../support/scenario

setup_file() { cluster_up 3 --rails 2; }
teardown_file() { cluster_down; }

setup() {
    enter_cluster
    CORES=$(bounded yrun echo | wc -l)
    ((CORES > 1)) || skip "the table binds two ranks on a host"
    cp "$SOURCE_DIR"/tests/plan/{compare_launchers.py,launchers.txt} "$SOURCE_DIR/docs/mpirun.md" .
}

# compare NAME PEER=PROGRAM...
compare() {
    # Open MPI 4's daemons crash in the shared memory that they set up for hwloc.
    LIMIT=500 as_user env CORES="$CORES" OMPI_MCA_rtc_hwloc_vmhole=none \
        python3 compare_launchers.py launchers.txt mpirun.md "$TREE/libexec/yasmin/compat/$1" "${@:2}"
}

@test "mpiexec gives ranks what Debian's Hydra does" {
    compare mpiexec hydra4=/usr/bin/mpiexec.hydra
}

@test "mpirun gives ranks what Debian's Open MPI does" {
    compare mpirun openmpi4=/usr/bin/mpirun.openmpi
}

@test "mpiexec gives ranks what MPICH 5's Hydra does" {
    has_conda mpich5 || skip "MPICH 5 is not installed"
    compare mpiexec "hydra5=$CONDA_ROOT/mpich5/bin/mpiexec"
}

@test "mpirun gives ranks what Open MPI 5 does" {
    has_conda openmpi5 || skip "Open MPI 5 is not installed"
    compare mpirun "openmpi5=$CONDA_ROOT/openmpi5/bin/mpirun"
}
