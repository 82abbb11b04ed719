# Completion of yrun and yasmin for bash.
# shellcheck shell=bash

_yasmin() {
    local program words word line=${COMP_LINE:0:COMP_POINT}
    program=$(type -P "${1/#\~/$HOME}") && program=$(readlink -f "$program") || return
    # COMP_WORDS is also cut at ":" and "=", and $2 is only what follows the last of them.
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    local lead=${words[-1]%"$2"}
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        case $word in
        :file) compopt -o default ;;
        :directory) compopt -o dirnames ;;
        :command)
            compopt -o default
            [[ -z $2 || $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$2")
            ;;
        *) COMPREPLY+=("${word#"$lead"}") ;;
        esac
    done < <("${program%/*}/../libexec/yasmin/complete" "${program##*/}" "${words[@]:1}" 2>/dev/null)
}

complete -F _yasmin yrun yasmin
