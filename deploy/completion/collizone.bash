# shellcheck shell=bash
# Completion for collizone in bash. The command itself knows what may come next.

_collizone() {
    local line=${COMP_LINE:0:COMP_POINT} words=() piece
    # COMP_WORDS keeps quotes whole, but is also split at ':' and '='. Pieces with no space between are one word.
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ ${#words[@]} = 0 || $line == [[:space:]]* ]]; then words+=(""); fi
        line=${line#"${line%%[![:space:]]*}"}
        words[-1]+=${line:0:${#piece}}
        line=${line:${#piece}}
    done
    if [[ ${words[-2]} == *[\<\>] ]]; then
        compopt -o default
        return
    fi
    mapfile -t COMPREPLY < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null | cut -f1)
    case ${COMPREPLY[0]-} in
    :files) COMPREPLY=() && compopt -o default ;;
    :folders) COMPREPLY=() && compopt -o dirnames ;;
    esac
}

complete -F _collizone collizone
