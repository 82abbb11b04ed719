#!/usr/bin/env bats
# Replays what the squeue of two Slurm releases printed for jobs that ended in various ways. Each line of
# squeue/RELEASE.txt is a job's name and, between bars, a line of that output.

load ../support/scenario

@test "every release's exit codes give the same status" {
    cd "$BATS_TEST_TMPDIR"
    printf '#!/bin/sh\ncat answer\n' >squeue
    chmod +x squeue
    for release in "$BATS_TEST_DIRNAME"/squeue/*.txt; do
        while read -r job expected; do
            grep "^$job|" "$release" | cut -d '|' -f 2 >answer
            PATH=$PWD:$PATH run -0 yasmin query --to slurm 1
            [[ $output == "$expected" ]]
        done <<'END'
succeeded COMPLETED 0
exit-3 FAILED 3
exit-137 FAILED 137
killed FAILED 137
crashed FAILED 139
cancelled CANCELLED 143
cancelled-in-queue CANCELLED 143
timed-out TIMEOUT 124
requeued PENDING
array FAILED 5
array-running RUNNING
END
    done
}
