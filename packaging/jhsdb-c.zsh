#compdef jhsdb-c
# Completion for jhsdb-c. The modes, options and choices come from the program's own tables.

local program=${${(Q)words[1]}/#\~\//$HOME/} line name kind value help action excluded
local -a table specs
local MATCH MBEGIN MEND match mbegin mend # set by =~

_jhsdb_c_jvms() {
    local line
    local -a jvms
    for line in ${(f)"$($program list 2>/dev/null)"}; do
        [[ $line =~ '^([0-9]+) +[^ ]+ +[^ ]+ +(.*)' ]] && jvms+=("$match[1]:${match[2]//\\/\\\\}")
    done
    _describe -t processes JVM jvms
}

if (( CURRENT == 2 )) || [[ $words[2] == help && $CURRENT == 3 ]]; then
    table=(${(f)"$($program --completions 2>/dev/null)"})
    specs=(${table/$'\t'/:})
    (( CURRENT == 2 )) &&
        specs+=('help:Explain a mode' '--help:List the modes' '--version:Print the version')
    _describe -t commands mode specs
    return
fi

table=(${(f)"$($program --completions $words[2] 2>/dev/null)"})
for line in $table[2,-1]; do
    IFS=$'\t' read -r name kind value help <<<$line
    help=${help//\]/\\]}
    case $kind in
    flag) specs+=("${name}[$help]"); continue ;;
    file) action=_files ;;
    folder) action='_files -/' ;;
    folders) action=_dir_list ;;
    pid) action=_jhsdb_c_jvms ;;
    choice) action="(${value//|/ })" ;;
    *) action=' ' ;;
    esac
    [[ $name == --(pid|core) ]] && excluded='(1)' || excluded=
    [[ $name == --* ]] && name+== || name+=+
    specs+=("$excluded*${name}[$help]:${value//:/\\:}:$action")
done
case $table[1] in
many) specs+=('*:JVM:_jhsdb_c_jvms') ;;
one) specs+=('1:JVM:_jhsdb_c_jvms' '*:operand: ') ;;
esac

shift words
(( CURRENT-- ))
_arguments $specs '--help[explain this mode]'
