#!/usr/bin/env bats
# The C library's calls, signals, C++, splits and settings on one host.

load ../support/scenario
load checks

setup() { cd "$BATS_TEST_TMPDIR" || return; }
split() { bounded yrun -n 3 --bind-to none splitting "$@"; }

@test "file, socket and stdio calls" { check_calls bounded yrun -n 2 calling; }
@test "printing long strings" { check_printing bounded yrun -n 2; }
@test "the program's own handlers and masks" { check_signals bounded yrun -n 2; }
@test "the same where SIGSEGV is shared, though one host takes no faults" {
    export YASMIN_PAGE_ACCESS=mprotect
    check_signals bounded yrun -n 2
    check_crashes bounded yrun -n 2
}

@test "a program that a rank starts is no rank" { check_started_program_runs_alone bounded yrun -n 2; }
@test "a rank ends with its last thread" { check_main_thread_may_exit bounded yrun -n 2; }
@test "a timer interrupts every call of the runtime" { bounded yrun -n 5 grouping_interrupted; }
@test "a real crash is one" { check_crashes bounded yrun -n 2; }
@test "a forked child shares the memory; a taken address is avoided" { bounded yrun -n 2 handling forked taken; }
@test "AddressSanitizer" { check_sanitizer bounded yrun -n 2; }
@test "yasmin.hpp" { check_cxx bounded yrun -n 3; }
@test "yasmin.hpp needs only C++17" { yc++ -std=c++17 -Wall -Wextra -pedantic -Werror -fsyntax-only "$BATS_TEST_DIRNAME/owning.cpp"; }

@test "the fortified subject calls the _chk and 64 forms" {
    skip_if_sanitized "a sanitizer links its own forms of these calls into the program"
    run -0 nm -D "$TREE/programs/calling_fortified"
    for name in __read_chk __pread64_chk __fread_chk __fread_unlocked_chk __recv_chk __recvfrom_chk __fprintf_chk \
        __dprintf_chk __openat64_2 pwrite64 preadv64v2 fopen64 stat64; do
        grep -qw "U $name" <<<"$output"
    done
}

@test "every wrapped call is exported, and listed in the memory model" {
    local exports=$SOURCE_DIR/runtime/exports.map wrapped
    wrapped=$(sed -n '\|/\* interpose/|,/^$/p' "$exports" | grep -oE '\w+;' | tr -d ';')
    (($(wc -l <<<"$wrapped") > 50))
    run -1 grep -vFxf <(nm -D --defined-only "$TREE/lib/libyasmin.so" | awk '{ print $3 }') <<<"$wrapped"
    run -1 grep -vFxf <(grep -oE '\w+' "$SOURCE_DIR/docs/memory-model.md") \
        <(sed -E 's/64v2/2/; s/^__//; s/(64)?(_chk|_2)?$//; s/_unlocked//' <<<"$wrapped")
}

@test "a path is split by what it leads to, and nothing is left in it" {
    mkdir one other
    ln -s one link
    touch one/a one/b
    [[ $(split path one link other) == "0,1 0,1 2" ]]
    [[ $(split path one/a one/b link/a) == "0,2 1 0,2" ]]
    [[ $(split path missing /dev/null /proc) == "- - -" ]]
    [[ $(ls -A one other) == $'one:\na\nb\n\nother:' ]]
}

@test "a device is split by what it is" {
    ln -s /dev/null link
    [[ $(split device /dev/null /dev/zero ./link) == "0,2 1 0,2" ]]
    [[ $(split device lo nothing0 /etc/passwd) == "0 - -" ]]
}

@test "ranks on one processor share every locale" {
    local processor
    processor=$(awk -F '[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    for locale in numa socket subnet; do
        [[ $(bounded yrun -n 2 --bind-to none taskset -c "$processor" splitting locale $locale) == "0,1 0,1" ]]
    done
    local expected="- -"
    if grep -qsx 3 /sys/devices/system/cpu/cpu"$processor"/cache/index*/level; then expected="0,1 0,1"; fi
    [[ $(bounded yrun -n 2 --bind-to none taskset -c "$processor" splitting locale l3) == "$expected" ]]
}

@test "a bad split fails on every rank" {
    [[ $(split none) == "refused refused refused" && $(split path) == "refused refused refused" ]]
    [[ $(split locale planet) == "refused refused refused" ]]
    [[ $(split locale numa planet) != *[0-9-]* && $(split locale numa subnet) == "failed failed failed" ]]
}

@test "yasmin settings shows and checks what is set" {
    YASMIN_CACHE="1.5 GiB" YASMIN_PAGE_ACCESS=MProtect run -0 yasmin settings
    [[ $output == *'YASMIN_CACHE=SIZE  (set to "1.5 GiB")'* && $output == *"YASMIN_LINK_TIMEOUT=TIME  (default: "* ]]
    YASMIN_SPIN=fast run -125 yasmin settings
    [[ ${lines[-1]} == 'yasmin: YASMIN_SPIN: "fast" is not a time such as 200us or 30s' ]]
}

@test "a misspelt value stops a program, though one host would not use it" {
    YASMIN_PAGE_ACCESS=mprotekt run -1 bounded ring
    [[ $output == 'yasmin: YASMIN_PAGE_ACCESS: "mprotekt" is not userfaultfd or mprotect' ]]
    YASMIN_CACHE=4X run -1 bounded ring
    [[ $output == 'yasmin: YASMIN_CACHE: "4X" is not a size such as 512M or 4G' ]]
}
