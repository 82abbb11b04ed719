# Completion of yrun and yasmin for fish.

function __yasmin_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l program (realpath (command -s $words[1]))
    set -e words[1]
    set -l helper (dirname $program)/../libexec/yasmin/complete
    set -l lines ($helper $program $words "$last" 2>/dev/null)
    switch "$lines[1]"
        case :file
            __fish_complete_path "$last"
        case :directory
            __fish_complete_directories "$last"
        case :command
            complete -C "$last"
        case '*'
            string join \n -- $lines
    end
end

for name in yrun yasmin
    complete -c $name -e
    complete -c $name -f -a '(__yasmin_complete)'
end
