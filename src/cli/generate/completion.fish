# Completion for ranproof.

function __ranproof_words
    set -l words (commandline -opc)
    set -e words[1]
    test "$words[1]" = help; and set -e words[1]
    string join -- \n $words
end

# Whether these words, and no others, have been typed.
function __ranproof_at
    set -l words (__ranproof_words)
    test "$words" = "$argv"
end

# Whether the options of this command are being typed.
function __ranproof_within
    set -l words (__ranproof_words)
    string match -q -- "$argv *" "$words "; and not contains -- -- $words
end

function __ranproof_tasks
    ranproof tasks 2>/dev/null | string replace -r ' +' \t
end

complete -c ranproof -l help -d 'say how to use it'
complete -c ranproof -n __ranproof_at -l version -d 'print the version'
