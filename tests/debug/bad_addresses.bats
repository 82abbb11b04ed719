#!/usr/bin/env bats
# What a crash report says of the address.
# shellcheck disable=SC2154

load debug

setup_file() { cluster_up 3; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

# explains HOSTS CASE PATTERN: the two lines after the backtrace.
explains() {
    run as_user yrun -H "$1" straying "$2"
    ((status == 139 || status == 134))
    # shellcheck disable=SC2053
    [[ ${lines[-2]}$'\n'${lines[-1]} == yrun:\ $3 ]]
}

@test "another rank's private memory is named with its kind and the cure, on any host" {
    local private="0x* is private to rank 0 on node1: it lies" hosts=node1:2
    explains $hosts stack "$private on that rank's stack*segment*"
    explains $hosts thread-stack "$private on the stack of one of that rank's threads*"
    explains $hosts global "$private among that rank's globals*"
    explains $hosts zeroed-global "$private among that rank's globals*"
    explains $hosts arena "$private in memory from that rank's malloc, new or mmap*"
    explains $hosts large-block "$private in memory from that rank's malloc, new or mmap*"
    explains $hosts function "$private in that rank's code*function pointers*"
    [[ $output == *"main in straying"* ]]
    export YASMIN_FANOUT=2
    explains 'node[1-3]' malloc "$private in memory from that rank's malloc or new*sci_heap_malloc*"
    YASMIN_PAGE_ACCESS=mprotect explains node1,node2 virtual "$private *vtables*virtual functions*"
}

@test "ranks that crash on each other's memory are both still there to be asked" {
    explains node1,node2 each-other "0x* is private to rank [01] on node*"
}

@test "so are an overrun, a destroyed segment, and another group's" {
    explains node1,node2 overrun "0x* is 8 bytes past the end of the segment of 4096 bytes at 0x*index*"
    explains node1:2 destroyed "0x* lies in the segment of 262144 bytes at 0x*, which this rank has destroyed*"
    explains node1,node2 destroyed-explicit "0x*, which this rank has destroyed*"
    explains node1,node2 other-group "0x* lies in a segment or heap that rank 0 on node1 has, and this rank has not*"
}

@test "so is a shared block that is given to the C library" {
    skip_if_sanitized "the sanitizer has its own allocator"
    explains node1:2 free-first "free or delete was given *shared memory*sci_heap_free*"
    explains node1,node2 delete "free or delete was given *shared memory*sci_heap_free*"
    explains node1:2 realloc "realloc was given *shared memory*sci_heap_realloc*"
    explains node1:2 free-twice "    * in *main in straying"
}

@test "a null or wild pointer gets only its backtrace" {
    for case in null wild; do explains node1:2,node2 $case "    * in *main in straying"; done
}
