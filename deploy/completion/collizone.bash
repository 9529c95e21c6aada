# shellcheck shell=bash
# Completion for collizone in bash. The command itself knows what may come next.

_collizone() {
    local line=${COMP_LINE:0:COMP_POINT} words
    # COMP_WORDS is also split at ':' and '='. The dot keeps a last word that is empty.
    # shellcheck disable=SC2162 # a backslash is to escape, as it does on the command line
    read -a words <<<"$line."
    words[-1]=${words[-1]%.}
    mapfile -t COMPREPLY < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null | cut -f1)
    case ${COMPREPLY[0]-} in
    :files) COMPREPLY=() && compopt -o default ;;
    :folders) COMPREPLY=() && compopt -o dirnames ;;
    esac
}

complete -F _collizone collizone
