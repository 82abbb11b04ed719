#!/usr/bin/env bats
# An installed tree, after it was moved to a path with a space in it.
# shellcheck disable=SC2016 # commands for other shells

load ../support/scenario
load install

setup_file() { install_and_move; }
setup() {
    use_installed
    cp "$SOURCE_DIR/examples/ring.c" .
}

exported() { nm -D --defined-only --without-symbol-versions "$1" | awk '{ print $3 }' | sort -u; }

@test "programs build with ycc, CMake and pkg-config, and run" {
    ycc -o by_wrapper ring.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(user C)' 'find_package(Yasmin REQUIRED)' \
        'add_executable(by_cmake ring.c)' 'target_link_libraries(by_cmake Yasmin::yasmin)' >CMakeLists.txt
    cmake -B build -DCMAKE_PREFIX_PATH="$PREFIX" >/dev/null
    cmake --build build >/dev/null
    eval "cc -o by_pkg_config ring.c $(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs yasmin)"
    for program in by_wrapper build/by_cmake by_pkg_config; do
        [[ $(ldd $program) == *"$PREFIX/lib/"* ]]
        check_ring bounded yrun -n 2 "./$program"
    done
}

@test "yrun, which every host of every job loads, needs only the C library" {
    skip_if_sanitized "the sanitizers bring libraries of their own"
    run -0 readelf -d "$PREFIX/bin/yrun"
    [[ $output == *'[libc.so.6]'* ]]
    run -1 grep -vE '\[(libc|libm|libdl|libpthread|librt|ld-linux[^.]*)\.so' <<<"$(grep NEEDED <<<"$output")"
}

@test "nothing looks for libraries in the working directory, the build or the first prefix" {
    local file path
    while read -r file; do
        path=$(readelf -d "$file" 2>/dev/null | sed -n 's/.*PATH).*\[\(.*\)\]/:\1:/p')
        [[ $path != *::* && $path != *"$BUILD_DIR"* && $path != *"$BATS_FILE_TMPDIR"* ]]
    done < <(find "$PREFIX"/{bin,lib,libexec} "$BUILD_DIR"/{bin,lib,libexec} -type f)
    run -1 grep -rlIF -e "$SOURCE_DIR" -e "$BATS_FILE_TMPDIR" "$PREFIX"
}

@test "the library exports the calls of its headers, and besides only those of the C library that it wraps" {
    printf '#include <%s>\n' yasmin.h shmem.h pshmem.h yasmin_parmacs.h | ycc -E -P -x c - >headers
    exported "$PREFIX/lib/libyasmin.so" >ours
    grep -oE '\w+' headers >allowed
    echo sci_returning_errors >>allowed # of yasmin.hpp
    exported "$(cc -print-file-name=libc.so.6)" >>allowed
    run -1 grep -vFxf allowed <(grep -v '^sci_debug_' ours)
    grep -oP '\b(sci|p?shmem)_\w+(?=\()' headers >declared
    (($(wc -l <declared) > 1000))
    run -1 grep -vFxf ours declared
}

@test "the module, also through a link, gives the commands, the package files and the manual" {
    mkdir -p site/yasmin
    ln -s "$PREFIX"/share/yasmin/modulefiles/yasmin/* site/yasmin
    ln -s "$PREFIX/share/yasmin/modulefiles" linked
    for folder in linked site; do
        run -0 bounded env -i PATH=/usr/bin:/bin bash -ec '. /usr/share/modules/init/bash; module use "$1"
            module load yasmin; type -P yrun; man -w yrun; pkg-config --exists yasmin; [[ $MANPATH == *: ]]
            module unload yasmin; ! type -P yrun' - "$PWD/$folder"
        [[ $output == "$PREFIX/bin/yrun"$'\n'"$PREFIX/share/man/man1/yrun.1.gz" ]]
    done
}

@test "each page of the manual is a manual page, with its links turned into names" {
    export MANPATH=$PREFIX/share/man MANWIDTH=400
    run -0 --separate-stderr man yrun
    [[ $output == *"yrun - start"*"--ppn N|cores"*"(see yasmin-hostfiles(7))"* && ! $stderr ]]
    [[ $(man yc++) == *YASMIN_CXX* && $(man yasmin-settings) == *YASMIN_LINK_TIMEOUT* ]]
    (($(find "$MANPATH" -type f | wc -l) == $(find "$SOURCE_DIR/docs" -name '*.md' | wc -l)))
    run -0 lexgrog "$MANPATH"/*/*
    run -1 grep -e '\]([^)]*\.md' -e '^<!--' <(zcat "$MANPATH"/*/*)
}

@test "the notices hold the licences of the libraries that are built in" {
    for library in cli11 fmt libsodium libuv nlohmann_json spdlog yaml_cpp; do
        grep -qE 'Permission is hereby granted|Redistribution and use' "$PREFIX/share/doc/yasmin/notices/$library.txt"
    done
}

@test "the Slurm plugin builds and installs alone" {
    cmake -S "$SOURCE_DIR/plugins/slurm/spank" -B build >/dev/null
    cmake --build build >/dev/null
    cmake --install build --prefix alone >/dev/null
    exported alone/lib/slurm/yasmin.so | grep -qx slurm_spank_init
}
