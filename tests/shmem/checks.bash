# What must hold however the PEs are placed. Each takes the command that launches at least three of them.
# shellcheck shell=bash disable=SC2154 # bats sets $output and $stderr

check_variables() {
    local way
    for way in pie fixed sanitized; do run -0 "$@" "shmem_variables_$way"; done
}

check_mistakes() {
    local mistake message
    while read -r mistake message; do
        run -1 "$@" shmem_stopping "$mistake" </dev/null
        # shellcheck disable=SC2053 # the message is a pattern
        [[ $output == *$message* && $(grep -c shmem_ <<<"$output") == 1 ]]
    done <<'END'
stack shmem_long_p: 0x* is not symmetric
malloc shmem_getmem: 0x* is not symmetric
overrun shmem_int_iput: * run past the end of symmetric memory
constant shmem_long_put: 0x* is a constant
high_pe shmem_long_atomic_fetch_add: there is no PE ?; the job has PEs 0 to
low_pe shmem_ctx_long_g: there is no PE -1
misaligned shmem_long_atomic_inc: 0x* is not aligned
context shmem_ctx_long_p: the context is SHMEM_CTX_INVALID
comparison shmem_long_wait_until: 99 is not a SHMEM_CMP_
reduce shmem_long_sum_reduce: 0x* is not symmetric
set shmem_barrier: the active set of * does not fit
free shmem_free: 0x* is not a block of the symmetric heap
free_twice shmem_free: double free: the block at 0x* is freed twice
unlock shmem_clear_lock: this rank does not hold the lock
disagree mismatched collective calls: ranks 0-* called shmem_barrier_all, rank ? called shmem_malloc(size=8);
sizes rank 0 called shmem_malloc(size=8), ranks 1-? called shmem_malloc(size=16);
roots rank 0 called shmem_long_broadcast(PE_root=1), ranks 1-? called shmem_long_broadcast(PE_root=0);
stale_context shmem_ctx_long_p: the context no longer exists
stale_fence shmem_ctx_fence: the context no longer exists
stale_team shmem_team_sync: the team no longer exists
late shmem_barrier_all: called after shmem_finalize
early shmem_long_p: called before shmem_init
END
}

check_global_exit() {
    local status_given
    for status_given in 7 0; do
        run "-$status_given" --separate-stderr "$@" shmem_stopping "exit_$status_given"
        [[ $output == "last words" ]]
    done
    [[ -z $stderr ]]
}
