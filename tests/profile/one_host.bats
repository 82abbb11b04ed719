#!/usr/bin/env bats
# The profiler on one host.

load profile

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "one host shows waits, and says what it cannot show" {
    run -0 bounded yrun -n 2 --profile report.html planted false_sharing contended_lock
    [[ $output == *"cannot show false sharing"* ]]
    grep -q 'cannot show false sharing' report.html
    has_finding contended_lock "$(place_of contended_lock)"
    grep -qF '<code>sci_mutex_lock(mutex); /* contended_lock */</code>' report.html
}

@test "names from the program stay text in the page, the data and the summary" {
    run -0 bounded yrun -n 2 --profile report.html odd_names '</title><script>alert(2)</script>' $'\e[2J'
    [[ $output == *"Lock contention at <img src=x onerror='alert(1)'>\"&amp;{}?[2J"*".cpp:103"* && $output != *$'\e'* ]]
    holds '.sites[.findings[0].lines[0].site] | .function == "void take_turns<script>" and .line == 103'
    jq -e '.traceEvents | length > 10' report.trace.json
    render
    grep -qF '<h1>odd_names &lt;/title&gt;&lt;script&gt;alert(2)&lt;/script&gt; ?[2J</h1>' dom
    grep -qF "&lt;img src=x onerror='alert(1)'&gt;\"&amp;amp;{}" dom
    sed 's/="[^"]*"//g' dom | grep -o '<[a-z][a-z0-9]*' | sort -u >tags
    grep -qx '<svg' tags
    run ! grep -Ex '<(script|img)' tags
}

@test "the setting works alone, under MPICH's mpiexec and under yrun" {
    for launch in "" "mpiexec.hydra -n 2" "yrun -n 2"; do
        # shellcheck disable=SC2086
        YASMIN_PROFILE=report.html run -0 bounded $launch planted false_sharing
        [[ $output == *"the report is in report.html" ]]
        holds ".outcome == \"finished\" and .size == $((${#launch} ? 2 : 1))"
        rm report.*
    done
}

@test "a bad name or folder is refused before anything runs, and nothing is overwritten" {
    echo precious >app
    run -125 bounded yrun --profile ./app touch ran
    [[ $output == *"must end in .html"* && $(<app) == precious ]]
    run -125 bounded yrun --profile missing/report.html touch ran
    [[ $output == *"cannot write missing/report.html"* && ! -e ran ]]
    YASMIN_PROFILE=missing/report.html run -1 bounded planted
    [[ $output == *"cannot write missing/report.html"* ]]
}

@test "a program without the runtime leaves no report, not even an old one" {
    echo old >report.html
    run -0 bounded yrun -n 2 --profile report.html true
    [[ $output == *"there is no profile"* && ! -e report.html ]]
}

@test "a program without debug information is named by function" {
    objcopy --strip-debug "$TREE/programs/planted" bare
    LD_LIBRARY_PATH=$TREE/lib run -0 bounded yrun -n 2 --profile report.html ./bare imbalance
    [[ $output == *"Load imbalance at imbalance in bare"*"Compile with -g"* ]]
}
