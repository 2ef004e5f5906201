# shellcheck shell=bash
# Completion for jhsdb-c. The modes, options and choices come from the program's own tables.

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
    local program=${1/#\~\//$HOME/} typed=$2 mode=${COMP_WORDS[1]} IFS=$' \t\n' word kind value i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $mode == help && $COMP_CWORD == 2 ]]; then
        while read -r word _; do
            _jhsdb_c_offer "$word"
        done < <("$program" --completions 2>/dev/null)
        ((COMP_CWORD == 1)) && _jhsdb_c_offer help --help --version
        return 0
    fi

    local targets=''
    local -A kind_of=([--help]=flag) value_of=()
    {
        read -r targets
        while read -r word kind value _; do
            kind_of[$word]=$kind value_of[$word]=$value
        done
    } < <("$program" --completions "$mode" 2>/dev/null)

    # Bash splits words at = and :, so "--lib-path=a:b" is five of them.
    local previous='' option=none has_target=''
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        [[ $word == [=:] && $previous != -* || $previous == [=:] ]] || option=${previous:-none}
        kind=${kind_of[$option]-flag}
        ((i == COMP_CWORD)) && break
        [[ $word == --pid || $word == --core || $kind == flag && $word == [0-9]* ]] && has_target=yes
        previous=$word
    done

    local -a choices
    case $kind in
    file) compopt -o default ;;
    folder*) compopt -o dirnames ;;
    pid) _jhsdb_c_jvms ;;
    choice)
        IFS='|' read -ra choices <<<"${value_of[$option]}"
        _jhsdb_c_offer "${choices[@]}"
        ;;
    flag)
        [[ $typed != -* && ($targets == many || $targets == one && ! $has_target) ]] &&
            _jhsdb_c_jvms
        ((${#COMPREPLY[@]})) || _jhsdb_c_offer "${!kind_of[@]}"
        ;;
    esac
    return 0
}

complete -F _jhsdb_c jhsdb-c
