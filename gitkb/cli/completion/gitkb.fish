# Completion of 'git kb' and 'gitkb' for fish. In ~/.config/fish/config.fish:
#     git kb completion fish | source

function __gitkb_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program 1
    test (string replace -r '.*/' '' -- $words[1]) = git
    and set program (contains -i -- kb $words)
    set -e words[1..$program]
    set -l found (gitkb completion fish -- $words "$typed" 2>/dev/null)
    if string match -q ':paths*' -- $found
        set -l flag (string match -r -- '^--[^=]*=' "$typed")
        set found "$flag"(__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$typed"))
    end
    string join \n -- $found
end

complete -c gitkb -f -a '(__gitkb_complete)'
complete -c git-kb -f -a '(__gitkb_complete)'
complete -c git -f -n '__fish_git_using_command kb' -a '(__gitkb_complete)'
