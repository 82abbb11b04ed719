#!/usr/bin/env bats
# What makes the engine simulable.

load ../support/scenario

@test "the engine makes no system call, reads no clock and takes no latch" {
    skip_if_sanitized "a sanitizer adds calls of its own"
    run -0 nm --undefined-only --format=just-symbols --demangle "$BUILD_DIR/runtime/dsm/libyasmin_engine.a"
    [[ $output == *memcpy* ]]
    local of_c='^(mem(cpy|move|set|cmp)|bcmp|strlen|__.*|_Unwind_Resume|_GLOBAL_OFFSET_TABLE_)$'
    run -1 grep -vE "$of_c|::|^operator |^$|:$" <<<"$output"
    run -0 nm --undefined-only --demangle "$BUILD_DIR/runtime/dsm/libyasmin_engine.a"
    run -1 grep -E 'clock::now|Latch|EventCount|futex|std::thread|settings\(\)|yasmin::(Fd|Mapping)|fail_errno' <<<"$output"
}
