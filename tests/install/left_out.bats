#!/usr/bin/env bats
# A site that lacks the optional libraries: what the build tells it, and what a job does.

load ../support/scenario
load install

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "the build lists what it leaves out, unless it was asked to insist" {
    mkdir old
    printf 'Name: old\nDescription: too old\nVersion: 1.0\n' | tee old/pmix.pc >old/libfabric.pc
    export PKG_CONFIG_PATH=$PWD/old
    run -0 cmake -S "$SOURCE_DIR" -B build -G Ninja -DBUILD_TESTING=OFF -DYASMIN_WITH_SLURM=OFF
    [[ $output == *"leaves out:"*"Slurm plugin, as YASMIN_WITH_SLURM is off"*"lack of PMIx 4.2"*"lack of libfabric"* ]]
    run -1 grep -E 'ofi/fabric|pmix/main|spank' build/compile_commands.json
    run ! cmake -B build -S "$SOURCE_DIR" -DYASMIN_WITH_PMIX=ON
    [[ $output == *"YASMIN_WITH_PMIX is on, but"* ]]
}

@test "nothing that is installed needs a library of Slurm's" {
    run -0 ldd "$BUILD_DIR"/{bin/{yrun,yasmin},lib/{libyasmin.so,yasmin/yasmin-server}}
    [[ $output != *libslurm* && $output != *libpmi* ]]
}

@test "without PMIx, an Open MPI program ends the job with the cause, and others run" {
    mkdir bin
    cp "$BUILD_DIR/bin/yrun" bin
    run -125 bounded bin/yrun -n 2 mpi_hello-openmpi
    [[ $output == *"built without PMIx"* ]]
    check_ring bounded bin/yrun -n 2 ring
}

@test "the runtime links without any of libfabric's back end" {
    run -1 grep -lF libfabric.so.1 "$BUILD_DIR"/programs/without_libfabric/{libyasmin.so,yasmin/yasmin-server}
}
