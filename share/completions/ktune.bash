# Completion of ktune for bash. Commands and options come from the program's own help.

# Offers the files that start as $word does and have one of the endings given, or all with none.
_ktune_files() {
    local file ending
    compopt -o filenames 2>/dev/null
    while IFS= read -r file; do
        for ending in "${@:-}"; do
            if [[ -d ${file/#\~\//$HOME/} || $file == *"$ending" ]]; then
                COMPREPLY+=("$file")
                break
            fi
        done
    done < <(compgen -f -- "$word")
}

_ktune_words() {
    local each
    for each in "$@"; do
        [[ $each != "$word"* ]] || COMPREPLY+=("$each")
    done
}

# Takes an option, and what the help calls its value.
_ktune_value() {
    case $1:$2 in
    --backend:*) _ktune_words cuda opencl vulkan cpu ;;
    --searcher:*) _ktune_words auto exhaustive random annealing genetic local model ;;
    --format:*) _ktune_words header defines json csv t4 ;;
    --trial:*)
        _ktune_words all surroundings fresh small tiny large huge positive negative outliers \
            large-integers any-integers
        ;;
    --db:*) _ktune_files .db .sqlite .sqlite3 ;;
    *:DIR) _ktune_files / ;;
    *:FILE) _ktune_files ;;
    esac
}

# Takes what the help calls a command's operands.
_ktune_operand() {
    case $1 in
    *SPEC*) _ktune_files .yaml .yml .json ;;
    *KERNEL_FILE*) _ktune_files .cu .cl .comp .glsl ;;
    *FILE*) _ktune_files .json .csv .gz ;;
    *DB*) _ktune_files .db .sqlite .sqlite3 ;;
    esac
}

# Sets `options` and `values` from the help of the command given. With none, sets `operands` too.
_ktune_read_help() {
    local line
    options=()
    while IFS= read -r line; do
        if [[ $line =~ ^\ \ ((-.),\ )?(--[a-z-]+)\ ?([A-Z][^ ]*)? ]]; then
            options+=("${BASH_REMATCH[3]}")
            values[${BASH_REMATCH[3]}]=${BASH_REMATCH[4]}
            values[${BASH_REMATCH[2]:--}]=${BASH_REMATCH[4]}
        elif [[ $line =~ ^\ \ ([a-z]+)\ ([^ ]*) ]]; then
            operands[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
        fi
    done < <("${COMP_WORDS[0]/#\~\//$HOME/}" "$@" --help 2>/dev/null)
    values[-]=
}

# Sets `command`, and `option` if the word under the cursor is an option's value. Bash makes each
# = and : a word of its own.
_ktune_scan() {
    local index each
    for ((index = 1; index < COMP_CWORD; index++)); do
        each=${COMP_WORDS[index]}
        if [[ $each == [=:] ]]; then
            option=${option:-$each}
        elif [[ $option ]]; then
            option=
        elif [[ $each == -* ]]; then
            [[ ! ${values[$each]-} ]] || option=$each
        elif [[ ! $command && $each && $each != help ]]; then
            command=tune
            [[ ! ${operands[$each]+known} ]] || command=$each
        fi
    done
}

_ktune() {
    local word=$2 command='' option='' options=()
    local -A values=() operands=()
    COMPREPLY=()
    _ktune_read_help
    _ktune_scan
    if [[ $option ]]; then
        _ktune_value "$option" "${values[$option]-}"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == [=:] ]]; then
        return 0
    elif [[ $word == -* ]]; then
        _ktune_read_help "${command:-tune}"
        _ktune_words "${options[@]}"
    else
        [[ $command ]] || _ktune_words "${!operands[@]}"
        _ktune_operand "${operands[${command:-tune}]-}"
    fi
    return 0
}

complete -F _ktune ktune
