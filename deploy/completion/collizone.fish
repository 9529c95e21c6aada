# Completion for collizone in fish. The command itself knows what may come next.

function __collizone_complete
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    set -l candidates ($words[1] --complete $words[2..] "$begun" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$begun")
    set -l path (string replace -r -- '^--[^=]*=' '' "$begun")
    switch "$candidates[1]"
        case :files
            string join \n -- "$option"(__fish_complete_path "$path")
        case :folders
            string join \n -- "$option"(__fish_complete_directories "$path")
        case '*'
            string join \n -- $candidates
    end
end

complete -c collizone -f -a '(__collizone_complete)'
