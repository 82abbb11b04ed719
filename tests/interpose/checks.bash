# What must hold however two or more ranks are placed. Each check takes the command that launches a program.
# shellcheck shell=bash disable=SC2154 # bats sets $output

CALLS=(unwrapped files streams sockets datagrams paths children contested)

check_calls() { "$@" "${CALLS[@]}"; }

check_printing() {
    run -0 "$@" calling printing
    ((${#lines[@]} == 4))
    [[ $(sort -u <<<"$output" | wc -c) == 70001 && $output == abc* ]]
}

# Each on its own, so that it starts before there is a segment.
check_signals() {
    local case
    for case in handlers overflow blocked pending interrupted; do "$@" handling $case; done
}

check_started_program_runs_alone() {
    run -0 "$@" interfering starts_programs
    [[ $(sort <<<"$output" | uniq -c | xargs) == "4 a job of 1 4 a job of 2" ]]
}

check_main_thread_may_exit() {
    run -0 "$@" handling main_thread_exits
    [[ $output == $'intact\nintact' ]]
}

check_crashes() {
    skip_if_sanitized "UBSan stops the bad store"
    run -139 "$@" handling crashes
    [[ ${lines[0]} == *"rank 1 "*SIGSEGV* && $output == *"yrun: backtrace of rank 1 "* ]]
    run -139 "$@" handling crashes_in_handler
    (($(grep -c caught <<<"$output") == 1))
    run -139 "$@" handling crashes_blocked
    [[ $output != *caught* ]]
}

check_sanitizer() {
    skip_if_sanitized "UBSan stops the bad store"
    "$@" calling_sanitized files streams datagrams paths
    "$@" handling_sanitized handlers blocked taken
    run -1 "$@" handling_sanitized crashes
    [[ $output == *"AddressSanitizer: SEGV on unknown address 0x000000000000"* ]]
}

check_cxx() {
    "$@" owning
    run -3 "$@" owning throwing
    [[ $output == *thrown* ]]
    yes 'one two two three three three' | head -n 5000 >text
    chmod a+r text
    run -0 "$@" word_count text
    [[ $output == $'15000 three\n10000 two\n5000 one' ]]
}
