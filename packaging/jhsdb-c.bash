# shellcheck shell=bash
# Completion for jhsdb-c. The modes, options and choices come from the program's own help.

# Offers those of the words that start with $typed.
_jhsdb_c_offer() {
    local word
    for word; do
        [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
    done
}

_jhsdb_c_jvms() {
    local pid main
    while read -r pid _ _ main; do
        [[ $pid == [0-9]* ]] || continue
        # 63 is readline's "?": the matches are only listed, so they can say what each JVM runs.
        ((COMP_TYPE == 63)) && pid+="  $main"
        _jhsdb_c_offer "$pid"
    done < <("$program" list 2>/dev/null)
}

_jhsdb_c() {
    local program=${1/#\~\//$HOME/} typed=$2 mode=${COMP_WORDS[1]} IFS=$' \t\n' line word i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $mode == help && $COMP_CWORD == 2 ]]; then
        while IFS= read -r line; do
            [[ $line =~ ^\ \ ([a-z]+) ]] && _jhsdb_c_offer "${BASH_REMATCH[1]}"
        done < <("$program" --help 2>/dev/null)
        ((COMP_CWORD == 1)) && _jhsdb_c_offer help --help --version
        return 0
    fi

    local usage='' option_line='^  (-[-a-z]+)(, (--[-a-z]+))?( ([^ ]+))?'
    local -A value_of=([--help]='')
    while IFS= read -r line; do
        : "${usage:=$line}"
        [[ $line =~ $option_line ]] || continue
        for word in "${BASH_REMATCH[1]}" ${BASH_REMATCH[3]:+"${BASH_REMATCH[3]}"}; do
            value_of[$word]=${BASH_REMATCH[5]}
        done
    done < <("$program" help "$mode" 2>/dev/null)

    # Bash splits words at = and :, so "--lib-path=a:b" is five of them.
    local previous='' value='' has_target=''
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        [[ $word == [=:] && $previous != -* || $previous == [=:] ]] ||
            value=${value_of[${previous:-none}]-}
        ((i == COMP_CWORD)) && break
        [[ $word == --pid || $word == --core || ! $value && $word == [0-9]* ]] && has_target=yes
        previous=$word
    done

    local -a choices
    case $value in
    FILE | SCRIPT) compopt -o default ;;
    DIR*) compopt -o dirnames ;;
    PID) _jhsdb_c_jvms ;;
    [a-z]*)
        IFS='|' read -ra choices <<<"$value"
        _jhsdb_c_offer "${choices[@]}"
        ;;
    '')
        [[ $typed != -* && ($usage == *TARGET...* || ! $has_target && ${value_of[--pid]-}) ]] &&
            _jhsdb_c_jvms
        ((${#COMPREPLY[@]})) || _jhsdb_c_offer "${!value_of[@]}"
        ;;
    esac
    return 0
}

complete -F _jhsdb_c jhsdb-c
