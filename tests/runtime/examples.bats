#!/usr/bin/env bats
# The examples, alone and on one host.

load ../support/scenario
load examples

@test "with no launcher, a program is rank 0 of 1" {
    check_all_to_all 1 bounded
    check_rings 1 bounded
}

@test "all-to-all on one host" { check_all_to_all 5 bounded yrun -n 5; }
@test "rings on one host" { check_rings 5 bounded yrun -n 5; }
@test "the stencil on one host gives what one rank gives" { check_ripples 3 bounded yrun -n 3; }
@test "a job large enough to pack its start-up data" { check_rings 40 bounded yrun -n 40; }
@test "under MPICH's launcher" { check_rings 3 bounded mpiexec.hydra -n 3; }

@test "an installed tree works wherever it is moved, through ycc, CMake and pkg-config" {
    cd "$BATS_TEST_TMPDIR"
    cmake --install "$BUILD_DIR" --prefix first >/dev/null
    mv first "moved here"
    mkdir user
    cp "$SOURCE_DIR/examples/ring.c" user
    "moved here/bin/ycc" -o by_wrapper user/ring.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(user C)' 'find_package(Yasmin REQUIRED)' \
        'add_executable(by_cmake ring.c)' 'target_link_libraries(by_cmake Yasmin::yasmin)' >user/CMakeLists.txt
    cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$PWD/moved here" >/dev/null
    cmake --build user/build >/dev/null
    eval "cc -o by_pkg_config user/ring.c $(PKG_CONFIG_PATH="$PWD/moved here/lib/pkgconfig" pkg-config --cflags --libs yasmin)"
    for program in by_wrapper user/build/by_cmake by_pkg_config; do
        run -0 bounded "moved here/bin/yrun" -n 2 "./$program"
        [[ $output == *'rank 1 got "hello from rank 0"'* ]]
    done
}
