#!/usr/bin/env bats
# The profiler across hosts, as an ordinary user.
# shellcheck disable=SC2016 # filters for jq, and commands for other shells

load profile

setup_file() { cluster_up 4 --slurm; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
teardown() { end_job; }

# profile [YRUN_OPTION...] PROGRAM...: on two hosts.
profile() { as_user yrun -H node1,node2 --profile report.html "$@"; }

# finds KIND PART [YRUN_OPTION...]
finds() {
    profile "${@:3}" planted "$2"
    has_finding "$1" "$(place_of "$2")"
}

@test "false sharing is named with its line and its segment, in the summary too" {
    run -0 profile planted false_sharing
    [[ $output == *"False sharing at $(place_of false_sharing): "*"yrun: the report is in report.html" ]]
    has_finding false_sharing "$(place_of false_sharing)"
    lacks_finding bouncing_page
    grep -qF "segment 1 (made at $(place_of made))" report.html
    holds '[.pages[] | select(.sharing == "false" and .ranks == [0, 1])] | length > 8'
}

@test "false sharing with the mprotect back end, and in a release segment" {
    finds false_sharing false_sharing -x YASMIN_PAGE_ACCESS=mprotect
    finds false_sharing false_sharing -x RELEASE=1
}

@test "a fault within memset or sci_memcpy belongs to the caller" {
    skip_if_sanitized "a sanitizer puts its own memset in the program"
    finds false_sharing false_sharing_in_memset
    finds false_sharing false_sharing_in_library
}

@test "true sharing is told from false, even where hosts fault at different bytes" {
    for part in true_sharing messages; do
        finds bouncing_page $part
        lacks_finding false_sharing
    done
}

@test "waits for a turn are named with their line, unless turns are off" {
    run -0 profile planted turns
    [[ $output == *"Taking turns at $(place_of turns): "* ]]
    holds 'any(.turn_waits[]; .segment == 0 and .count > 0 and .seconds > 0)'
    profile -x YASMIN_TURNS=off planted true_sharing
    lacks_finding turns
    holds '.turn_waits == []'
}

@test "poor data locality" {
    finds far_data far_data
    holds '.findings[] | select(.kind == "far_data") | .ranks == [1]'
}

@test "lock contention" { finds contended_lock contended_lock; }

@test "imbalance names the rank that is late" {
    finds imbalance imbalance
    holds '.findings[0].text | contains("wait here for rank 1,")'
}

@test "many small reads: by sci_memcpy, by OpenSHMEM and by loads" {
    finds small_reads small_reads
    finds small_reads shmem_reads
    holds '.ranks[1].totals | .get.count == 4000 and .put.bytes == 32000'
    holds 'any(.traffic[]; .rank == 0 and .home == 1 and .count == 8000 and .bytes == 64000)'
    finds small_reads scattered_loads
    lacks_finding far_data
    holds 'any(.traffic[]; .rank == 1 and .home == 0 and .bytes >= 2048 * 4096)'
}

@test "a clean program gets no finding" {
    run -0 profile planted clean
    [[ $output == *"No findings."* ]]
    holds '.findings == [] and .outcome == "finished" and .version == 1 and .ranks[0].totals.read_fault.count > 0'
}

@test "a PARMACS program" {
    skip_if_sanitized "a sanitizer replaces its malloc"
    m4 "$TREE/share/yasmin/parmacs.m4" "$SOURCE_DIR/tests/profile/workers.c.in" >workers.c
    ycc -g -O1 -o workers workers.c
    profile ./workers
    has_finding contended_lock "$(place_of queueing workers.c)"
}

@test "a job that crashes or is killed still gives a report, and keeps its status" {
    for ending in crash:139 killed:137; do
        run "-${ending#*:}" profile planted false_sharing "${ending%:*}"
        [[ $output == *"The job ended early"* ]]
        has_finding false_sharing "$(place_of false_sharing)"
        holds '[.hosts[].outcome] == ["ended_early", "ended_early"]'
    done
}

@test "a job that hangs has a report while it runs, and one that shows the open waits when it times out" {
    in_background as_user sh -c 'echo $$ >pid; exec "$@"' - yrun -H node1,node2 --profile report.html planted hang
    eventually jq -e '.outcome == "running" and .ranks[0].unfinished_wait.activity == "collective"' report.profile.json
    kill "$(<pid)"
    await_job
    holds '.outcome == "ended_early"'
    # The time runs from the launch, so a slow one is tried again with more.
    for seconds in 1 4 16; do
        run -124 profile --timeout $seconds planted hang
        if [[ $output == *hanging*"Load imbalance at"* ]]; then break; fi
    done
    has_finding imbalance "$(place_of hang)"
}

@test "the report reaches yrun's host from hosts that share no file with it, for a staged program too" {
    as_user cp "$TREE/programs/planted" /tmp/staged
    as_user env LD_LIBRARY_PATH="$TREE/lib" yrun -H node1,node2 --stage --wdir / --profile /tmp/report.html /tmp/staged imbalance
    as_user cp /tmp/report.profile.json .
    has_finding imbalance "$(place_of imbalance)"
    run ! as_user --on node1 test -e /tmp/report.html
}

@test "under srun the setting does the same, and rank 0's host writes the files" {
    run -0 as_user env YASMIN_PROFILE=/tmp/by-srun.html srun --mpi=pmi2 -N 2 -n 2 planted false_sharing
    [[ $output == *"yasmin:   False sharing at $(place_of false_sharing)"* ]]
    as_user --on node1 cp /tmp/by-srun.profile.json report.profile.json
    holds '[.hosts[].name] == ["node1", "node2"]'
    run ! as_user env YASMIN_PROFILE=report.html srun --mpi=pmi2 -N 2 -n 2 planted false_sharing killed
    eventually holds '.outcome == "ended_early"'
    has_finding false_sharing "$(place_of false_sharing)"
}

@test "the page with 4 ranks, in Chromium; and the trace" {
    as_user yrun -H node1:2,node2:2 --profile report.html planted false_sharing imbalance
    render
    [[ $(grep -o '<section id="[a-z]*' dom | cut -d'"' -f2 | xargs) == "findings traffic pages ranks details" ]]
    (($(count_in findings 'class="cure"') == $(jq '.findings | length' report.profile.json)))
    (($(count_in traffic '<title>rank 3 to the memory of rank 0: ') == 2))
    (($(count_in pages '<title>page ') > 32))
    (($(count_in ranks '<title>rank [0-3] on node[12]: [^<]* computation') == 4))

    jq -e '[.traceEvents[] | select(.name == "thread_name").args.name] | contains(["rank 0", "rank 3"])' report.trace.json
    jq -e --arg name "collective at $(place_of imbalance)" 'any(.traceEvents[]; .name == $name and .dur > 10000)' report.trace.json
    jq -e '[.traceEvents[] | select(.ph == "X")] | group_by(.tid) |
        all(.[] as $track | range(1; $track | length) | $track[.].ts >= $track[. - 1].ts + $track[. - 1].dur - 0.002; .)' report.trace.json
}

@test "the page with 256 ranks, in Chromium" {
    LIMIT=180 as_user yrun -H 'node[1-4]:64' --profile report.html planted small_reads imbalance
    render
    (($(stat -c %s report.html) < 1000000))
    (($(count_in traffic '<title>ranks 252-255 to the memory of ranks 124-127: ') == 2))
    (($(count_in ranks '<title>rank [0-9]* on node[1-4]: [^<]* computation') == 256))
}
