# Checks of the heap that hold on one host and on several. Each takes a command that launches three ranks.
# shellcheck disable=SC2154 # bats sets output

# Each line has a size, the steps of freeing_twice, and what the one message says after the block's address.
check_double_frees() {
    local size steps message block
    while IFS='|' read -r -u 7 size steps message; do
        read -r -a steps <<<"$steps"
        run -1 "$@" freeing_twice "$size" "${steps[@]}"
        block=$(grep -o -m 1 '^block 0x[0-9a-f]*' <<<"$output")
        # shellcheck disable=SC2053 # the message is a pattern
        [[ $output == *"double free: the block at ${block#block } is freed twice, "$message* ]]
        [[ $(grep -c 'double free' <<<"$output") == 1 ]]
    done 7<<'END'
64|f0 f0|both times by rank 0; free it once
64|f0 a0 f2|by rank 0 and by rank 2; * let only one of them free it
64|f2 f0 c0|by rank 2 and by rank 0
64|f0 t0|both times by rank 0
64|t0 f1|by rank 0 and by rank 1
64|f2 f2|both times by rank 2
64|f*|by rank ? and by rank ?
64|f1 r1|both times by rank 1
5000|f0 a0 f1|by rank 0 and by rank 1
100000|f1 f2|by rank 1 and by rank 2
50000000|f2 r0|by rank 2 and by rank 0
50000000|f*|by rank ? and by rank ?
END
}

check_foreign_pointers() {
    run -1 "$@" freeing_twice 64 i2
    [[ $output == *"rank 2 frees or reallocates 0x"*"is not the start of a block"* ]]
    run -1 "$@" freeing_twice 64 m1
    [[ $output == *"rank 1"*"sci_heap_free"*"is not in any heap"*"free()"* ]]
}
