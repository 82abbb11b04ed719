# What must be said of jobs of 3 ranks. The checks take the command that launches a program. Their jobs mostly
# wait, so they run side by side.
# shellcheck shell=bash

# end_with STATUS PROGRAM COMMAND...: for each line of the input, "CASE PATTERN", the case must end with that
# status, and its output must match. Lines of the output are joined by "|".
end_with() {
    local case pattern folder said failed=0
    local -A patterns jobs
    folder=$(mktemp -d -p "$BATS_TEST_TMPDIR")
    while read -r case pattern; do
        "${@:3}" "$2" "$case" >"$folder/$case" 2>&1 </dev/null &
        jobs[$case]=$! patterns[$case]=$pattern
    done
    for case in "${!jobs[@]}"; do
        local status=0
        wait "${jobs[$case]}" || status=$?
        said=$(sed -E 's/^yasmin: +//' "$folder/$case" | paste -sd '|')
        # shellcheck disable=SC2053
        [[ $status == "$1" && $said == ${patterns[$case]} ]] || { failed=1 && echo "$case gave $status: $said"; }
    done
    return $failed
}

NAMED='deadlock: every thread waits, and nothing can wake one; ending the job'
LOCK='for the lock at 0x*'

check_deadlocks_are_named() {
    local line
    line=$(grep -n 'second time' "$SOURCE_DIR/tests/deadlock/deadlocking.c" | cut -d : -f 1)
    end_with 1 deadlocking "$@" <<END
relock $NAMED|rank 2 waits in sci_mutex_lock $LOCK, which the same thread holds already|ranks 0-1 wait in sci_barrier, which rank 2 has not reached|locks are not recursive*|yrun: stack traces:*relock at *deadlocking.c:$line|*
opposite_orders $NAMED|rank 0 waits in sci_mutex_lock $LOCK, which rank 1 holds|rank 1 waits *, which rank 0 holds|*|ranks 0 -> 1 -> 0 form a cycle*
left_locked $NAMED|ranks 0-1 wait in sci_mutex_lock $LOCK, which rank 2 has finished without unlocking|rank 2 has finished|*
behind_readers $NAMED|rank 2 waits in sci_rwlock_wrlock $LOCK, which ranks 0-1 hold|*
lost_signal $NAMED|ranks 0-2 wait in sci_cond_wait for the condition variable at 0x*
crossed_groups $NAMED|ranks 0-1 wait in sci_barrier, which rank 2 has not reached|rank 2 waits in sci_barrier, which rank 0 has not reached|all members*
missing_put $NAMED|ranks 0-1 wait in shmem_set_lock $LOCK, which rank 2 holds|rank 2 waits in shmem_long_wait_until for the variable at 0x*
END
}

check_deadlocks_of_threads_are_named() {
    skip_if_sanitized "a sanitizer may have a thread of its own, or another OpenMP library"
    end_with 1 deadlocking "$@" <<END
joined_threads $NAMED|a thread of rank ? waits in sci_mutex_lock $LOCK, which another thread of the same rank holds|*|a thread of rank ? waits in pthread_join|2 threads of rank ? form a cycle*
ended_thread $NAMED|rank ? waits in sci_mutex_lock $LOCK, which a thread of rank ? held when it ended|*
after_openmp $NAMED|*the same thread holds already*
after_child $NAMED|* in shmem_long_wait_until *
ticking $NAMED|*the same thread holds already*
END
}

# With workers that share a rank, and with a rank that has none.
check_parmacs_deadlocks_are_named() {
    m4 "$TREE/share/yasmin/parmacs.m4" "$SOURCE_DIR/tests/deadlock/workers.c.in" >workers.c
    ycc -O1 -o workers workers.c
    end_with 1 ./workers "$@" <<END
2 $NAMED|rank 1 waits in LOCK $LOCK, which the same thread holds already|rank 0 waits in BARRIER, which rank 1 has not reached|rank 2 waits in MAIN_ENV*
7 $NAMED|a thread of rank 0 waits in LOCK *|* threads of rank* wait in BARRIER*
END
}

check_long_waits_are_left_alone() {
    end_with 0 waiting "$@" <<END
computes
sleeps
joins_sleeper
openmp_worker_sleeps
has_deadlines
is_stopped
timer_sets_flag
timer_unlocks
child_signals
waits_for_semaphore
leaves_a_waiter
threads_share_private_lock
END
}

check_misuse_is_named() {
    end_with 1 deadlocking "$@" <<END
unlocks_others rank 2 on *: sci_mutex_unlock: this rank does not hold the lock at 0x*
waits_unlocked rank 2 on *: sci_cond_wait: this rank does not hold the mutex at 0x*
END
    end_with 0 deadlocking "$@" <<<'private_lock rank ? on +([^|]): warning: the lock at +([^|]) is in private memory+([^|])'
}
