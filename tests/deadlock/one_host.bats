#!/usr/bin/env bats
# Deadlocks and mistakes with locks, on one host and alone.

load ../support/scenario
load checks

@test "a deadlock is named, with stack traces" { check_deadlocks_are_named bounded yrun -n 3; }
@test "so is one among threads, with no launcher" { check_deadlocks_of_threads_are_named bounded; }
@test "so is one of PARMACS" { cd "$BATS_TEST_TMPDIR" && check_parmacs_deadlocks_are_named bounded yrun -n 3; }
@test "a long wait is no deadlock" { check_long_waits_are_left_alone bounded yrun -n 3; }
@test "another rank's lock, and one in private memory" { check_misuse_is_named bounded yrun -n 3; }

@test "a lock that was never zeroed is named" {
    end_with 1 deadlocking bounded yrun -n 3 <<END
not_zeroed rank 2 on *: sci_mutex_lock: the lock at 0x* was never zeroed*
looks_held $NAMED|*which no rank is known to hold|*must start as zeroes*
END
}

@test "stack traces name a pthread mutex in shared memory" {
    timeout "$LIMIT" yrun -n 2 deadlocking pthread_mutex 3>&- &
    is_named() { yasmin stacks "$(pgrep -P $!)" | grep -q '^rank 1 waits for a std::mutex.*no other rank can wake it; use'; }
    eventually is_named
    kill $!
}

@test "YASMIN_DEADLOCK=warn leaves the job running" {
    cd "$BATS_TEST_TMPDIR"
    YASMIN_DEADLOCK=warn timeout "$LIMIT" yrun -n 3 deadlocking relock >said 2>&1 3>&- &
    eventually grep -q 'stack traces' said
    run -0 bounded yasmin stacks "$(pgrep -P $!)"
    kill $!
    [[ $output == *"rank 2 waits for the lock"* ]]
    grep -qx 'yasmin: deadlock: every thread waits, and nothing can wake one' said
}
