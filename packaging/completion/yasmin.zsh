#compdef yrun yasmin

local program=${${(Q)words[1]}:c:A}
local -a lines=(${(f)"$(${program:h}/../libexec/yasmin/complete ${program:t} "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
case $lines[1] in
:file) compset -P '--*='; _files ;;
:directory) compset -P '--*='; _files -/ ;;
:command) _command_names -e || _files ;;
*) lines=(${${lines/$'\t'/:}%:}); _describe ${program:t} lines ;;
esac
