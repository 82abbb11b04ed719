#!/usr/bin/env bats
# Completion: what is offered, and the Tab key in each shell on a real terminal.
# shellcheck disable=SC2016 # commands for other shells

load ../support/scenario
load install

setup_file() { install_and_move; }
setup() { use_installed; }
teardown() { terminal kill-server 2>/dev/null || true; }

terminal() { tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-; }
shows() { terminal capture-pane -p | grep -qF -- "$1"; }

# offers EXPECTED WORD...
offers() {
    run -0 "$PREFIX/libexec/yasmin/complete" "${@:2}"
    [[ $(cut -f 1 <<<"$output" | sort | xargs) == "$1" ]]
}

# check_tab_key FIRST_LINE SHELL...
check_tab_key() {
    local -A completed=(
        ['yrun --oversub']='yrun --oversubscribe'
        ['yrun -H a:2 --via li']='yrun -H a:2 --via libssh'
        ['yrun --bind-to=nu']='yrun --bind-to=numa'
        ['yrun -f my-h']='yrun -f my-hosts'
        ['yrun -n 2 ./my-a']='yrun -n 2 ./my-app'
        ['yasmin subm']='yasmin submit'
    )
    local typed
    touch my-hosts
    install /bin/true my-app
    mkdir -p .local/share/fish/generated_completions # or fish reads all manual pages first
    terminal new-session -d -x 200 env HOME="$PWD" PATH="$PATH" "${@:2}"
    terminal send-keys "$1; printf 'is %s\n' ready" Enter
    eventually shows 'is ready'
    for typed in "${!completed[@]}"; do
        terminal send-keys C-u "$typed" Tab @
        eventually shows "${completed[$typed]} @" || { terminal capture-pane -p && false; }
    done
}

@test "every option of the help is offered" {
    offers "$(yrun --help | grep -oP '^  (-\w,)?\K--[a-z-]+' | sort | xargs)" yrun --
    offers '--time --to' yasmin submit --t
    offers --idle yasmin boot --i
    offers --ppn yasmin doctor --pp
    offers 'stacks status' yasmin st
}

@test "a value is one of the option's choices, a file or a folder" {
    offers 'libssh lsf' yrun --via l
    offers 'all none' yrun --stdin ''
    offers --map-by=slot yrun --map-by=sl
    offers 'ccs slurm' yasmin query --to ''
    offers :file yrun -f ''
    offers :directory yrun --wdir ''
    offers '' yrun -n ''
}

@test "options end at the program, and start again after a colon" {
    offers :command yrun -l -H a -np 4 ''
    offers :file yrun ./app --
    offers --wdir yrun ./app : --wd
    offers :file yrun -- ./app : --wd
    offers :command yasmin submit --nodes 2 -- ''
}

@test "bash" { check_tab_key ". '$PREFIX/share/bash-completion/completions/yrun'" bash --norc; }
@test "zsh" { check_tab_key "fpath+=('$PREFIX/share/zsh/site-functions'); autoload compinit; compinit -u -D" zsh -f; }
@test "fish" { check_tab_key "source '$PREFIX/share/fish/vendor_completions.d/yrun.fish'" fish; }
