# Completion of 'git kb' and 'gitkb' for bash. In ~/.bashrc:
#     eval "$(git kb completion bash)"

# Takes the words after the program's name, up to the cursor.
__gitkb_reply() {
    local typed=${!#} kept= value
    # bash replaces only what follows the last = or : of a word.
    [[ $typed == *[=:]* ]] && kept=${typed%"${typed##*[=:]}"}
    COMPREPLY=()
    while IFS=$'\t' read -r value _; do
        if [[ $value == :paths ]]; then
            compopt -o default 2>/dev/null
        else
            COMPREPLY+=("${value#"$kept"} ")
        fi
    done < <(gitkb completion bash -- "$@" 2>/dev/null)
}

# git's own completion calls this, with the words already split.
_git_kb() {
    local at=${__git_cmd_idx:-1}
    compopt +o default +o bashdefault 2>/dev/null
    __gitkb_reply "${words[@]:at+1:cword-at-1}" "$cur"
}

_gitkb() {
    local rest=${COMP_LINE:0:COMP_POINT} typed=() word at
    # Put back together the words that bash split at = and :
    for ((at = 0; at <= COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        if ((at == 0)) || [[ $rest == [[:space:]]* ]]; then
            typed+=("")
            rest=${rest#"${rest%%[![:space:]]*}"}
        fi
        ((at == COMP_CWORD)) && word=$rest
        typed[${#typed[@]}-1]+=$word
        rest=${rest#"$word"}
    done
    __gitkb_reply "${typed[@]:1}"
}

complete -o nospace -F _gitkb gitkb git-kb
