#compdef collizone
# Completion for collizone in zsh. The command itself knows what may come next.

local -a candidates
candidates=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
case $candidates[1] in
:files) compset -P '--[^=]#='; _files ;;
:folders) compset -P '--[^=]#='; _files -/ ;;
*) candidates=(${candidates/$'\t'/:}); _describe argument candidates ;;
esac
