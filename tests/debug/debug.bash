# What the debugging scenarios share.
# shellcheck shell=bash

# shellcheck source=tests/launch/launch.bash
source "${BASH_SOURCE[0]%/*}/../launch/launch.bash"

# place_of FILE COMMENT: FILE:LINE of the subject's line that has the comment.
place_of() { echo "$1:$(grep -n "/\* $2 \*/" "$SOURCE_DIR/tests/debug/$1" | cut -d: -f1)"; }

# stacks_show PATTERN CMD...: runs CMD, and keeps its output in the file stacks.
stacks_show() {
    # shellcheck disable=SC2053
    "${@:2}" >stacks 2>&1 && [[ $(<stacks) == $1 ]]
}

# What `hanging lock` comes to with five ranks.
# shellcheck disable=SC2034
DEADLOCK="*ranks 0,3-4:*$(place_of hanging.c 'last barrier')*sci_barrier
*rank 1:*await_file at *$(place_of hanging.c 'slow rank')*rank 2:*sci_mutex_lock
ranks 0,3-4 wait in sci_barrier, which ranks 1-2 have not reached
rank 2 waits for the lock at 0x*, which rank 1 on * holds"

# gdb_on_terminal LINE: as on_terminal, on one of a usual size and kind.
gdb_on_terminal() { on_terminal "stty rows 50 cols 200; export TERM=xterm; $1"; }
