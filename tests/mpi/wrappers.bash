# Wrappers of the kinds that users put before a program.
# shellcheck shell=bash
# shellcheck disable=SC2016

# write_wrappers: into the current folder.
write_wrappers() {
    printf '#!/bin/tcsh -f\n$argv:q\n' >tcsh_wrapper
    local python='#!/usr/bin/python3\nimport os, subprocess, sys\n%s\n'
    # shellcheck disable=SC2059
    {
        printf "$python" 'sys.exit(subprocess.call(sys.argv[1:]))' >closing
        printf "$python" 'sys.exit(subprocess.call(sys.argv[1:], env={"HOME": "/"}))' >closing_and_clearing
        printf "$python" 'os.closerange(3, 99); os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
sys.exit(os.wait()[1] != 0)' >spawning
    }
    chmod a+rx tcsh_wrapper closing closing_and_clearing spawning
}
