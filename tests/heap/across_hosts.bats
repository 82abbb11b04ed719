#!/usr/bin/env bats
# The heap across hosts, as an ordinary user.

load ../support/scenario
load checks

export YASMIN_MEMORY=96M YASMIN_CACHE=16M

setup_file() { cluster_up 4; }
teardown_file() { cluster_down; }
setup() { enter_cluster; }

@test "a block that is freed twice ends the job with one message" { check_double_frees as_user yrun -H 'node[1-3]'; }
@test "so does a free of what is no block" { check_foreign_pointers as_user yrun -H 'node[1-3]'; }
@test "freed memory goes back on every host" { as_user yrun -H node1:2,node2,node3 heap_memory large small reserve; }
@test "and with mprotect" { YASMIN_PAGE_ACCESS=mprotect as_user yrun -H node1,node2:2 heap_memory large explicit; }
@test "blocks spill to other hosts if asked to, and a large one is interleaved" { as_user yrun -H 'node[1-3]' heap_memory spills interleaves around; }
@test "any rank uses nested containers, on any heap" { as_user yrun -H node1:2,node2 containing nested objects tied; }
@test "a container outgrows its host" { YASMIN_MEMORY=48M as_user yrun -H 'node[1-4]' containing growing; }

@test "G_MALLOC spills and gives back, and a second G_FREE is named" {
    m4 "$TREE/share/yasmin/parmacs.m4" "$SOURCE_DIR/tests/heap/g_malloc.c.in" >g_malloc.c
    ycc -O1 -o g_malloc g_malloc.c
    as_user yrun -H 'node[1-3]' ./g_malloc
    run -1 as_user yrun -H 'node[1-3]' ./g_malloc twice
    [[ $output == *"is freed twice, by rank "?" and by rank "* ]]
}
