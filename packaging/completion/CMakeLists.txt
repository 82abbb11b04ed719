# One program works out what can be typed next, from the commands' own help. Each shell's file only asks it.

install(PROGRAMS complete DESTINATION libexec/yasmin)
foreach(command yrun yasmin)
    install(FILES yasmin.bash DESTINATION share/bash-completion/completions RENAME ${command})
    install(FILES yasmin.fish DESTINATION share/fish/vendor_completions.d RENAME ${command}.fish)
endforeach()
install(FILES yasmin.zsh DESTINATION share/zsh/site-functions RENAME _yasmin)
