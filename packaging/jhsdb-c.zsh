#compdef jhsdb-c
# Completion for jhsdb-c. The modes, options and choices come from the program's own help.

local program=${${(Q)words[1]}/#\~\//$HOME/} line name action excluded
local -a help specs
local MATCH MBEGIN MEND match mbegin mend # set by =~

_jhsdb_c_jvms() {
    local line
    local -a jvms
    for line in ${(f)"$($program list 2>/dev/null)"}; do
        [[ $line =~ '^([0-9]+) +[^ ]+ +[^ ]+ +(.*)' ]] && jvms+=("$match[1]:${match[2]//\\/\\\\}")
    done
    _describe -t processes JVM jvms
}

# A description that starts on the next line is joined to its mode or option.
_jhsdb_c_read_help() {
    help=(${(f)${"$($program help "$@" 2>/dev/null)"//$'\n'   /  }})
}

if (( CURRENT == 2 )) || [[ $words[2] == help && $CURRENT == 3 ]]; then
    _jhsdb_c_read_help
    for line in $help; do
        [[ $line =~ '^  ([a-z]+) .*  (.*)\.$' ]] && specs+=("$match[1]:$match[2]")
    done
    (( CURRENT == 2 )) &&
        specs+=('help:Explain a mode' '--help:List the modes' '--version:Print the version')
    _describe -t commands mode specs
    return
fi

_jhsdb_c_read_help $words[2]
for line in $help; do
    [[ $line =~ '^  (-[-a-z]+)(, (--[-a-z]+))?( ([^ ]+))?  +(.*)' ]] || continue
    case $match[5] in
    FILE | SCRIPT) action=_files ;;
    DIR) action='_files -/' ;;
    DIR:*) action=_dir_list ;;
    PID) action=_jhsdb_c_jvms ;;
    [a-z]*) action="(${match[5]//|/ })" ;;
    *) action=' ' ;;
    esac
    for name in $match[1] $match[3]; do
        [[ $name == --(pid|core) ]] && excluded='(1)' || excluded=
        if [[ -n $match[5] ]]; then
            [[ $name == --* ]] && name+== || name+=+
            specs+=("$excluded*${name}[$match[6]]:${match[5]//:/\\:}:$action")
        else
            specs+=("${name}[$match[6]]")
        fi
    done
done
case $help[1] in
*TARGET...*) specs+=('*:JVM:_jhsdb_c_jvms') ;;
*ADDRESS*) specs+=('1:JVM:_jhsdb_c_jvms' '*:address: ') ;;
*TARGET* | *PID*) specs+=('1:JVM:_jhsdb_c_jvms') ;;
esac

shift words
(( CURRENT-- ))
_arguments $specs '--help[explain this mode]'
