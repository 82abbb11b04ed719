#!/usr/bin/env bats
# The C library's calls, signals and C++ across hosts, as an ordinary user. Runs with each way of page access.

load ../support/scenario
load checks

setup_file() { cluster_up 2; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }
launch() { as_user yrun -H node1,node2 "$@"; }

@test "file, socket and stdio calls" { check_calls launch calling; }
@test "their _chk and 64 forms, on more than a host may cache" { YASMIN_CACHE=1M check_calls launch calling_fortified; }
@test "printing long strings" { check_printing launch; }
@test "the program's own handlers and masks" { check_signals launch; }
@test "a stopped rank holds up nobody, and sees nothing stale afterwards" { as_user yrun -H node1:2,node2 interfering stopped; }
@test "a rank ends with its last thread" { check_main_thread_may_exit launch; }
@test "a timer interrupts every call of the runtime" { as_user yrun -H node1:2,node2:3 grouping_interrupted; }
@test "a real crash is one" { check_crashes launch; }
@test "a forked child sees nothing stale; a taken address is avoided" { launch handling forked taken; }
@test "more scattered pages than a process may have mappings" { launch handling scattered crowded; }
@test "AddressSanitizer" { check_sanitizer launch; }
@test "yasmin.hpp" { check_cxx as_user yrun -H node1:2,node2; }
