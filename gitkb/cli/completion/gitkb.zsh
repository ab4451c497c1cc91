# Completion of 'git kb' and 'gitkb' for zsh. In ~/.zshrc, after compinit:
#     eval "$(git kb completion zsh)"

# zsh's completion of git calls this, with 'kb' as the first word.
_git-kb() {
    local line
    local -a found
    for line in ${(f)"$(gitkb completion zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
        if [[ $line == :paths* ]]; then
            compset -P '--*='
            _files
            return
        fi
        found+=("${${line%%$'\t'*}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
    done
    _describe -t gitkb 'git kb' found
}

# The completion that comes with git calls this instead, in ksh mode and with every word.
_git_kb() {
    emulate -L zsh
    setopt $_comp_options
    words=("${(@)words[${words[(i)kb]},-1]}")
    _git-kb
    _ret=0
}

compdef _git-kb gitkb git-kb
