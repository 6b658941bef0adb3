# shellcheck shell=bash
# Shared by the scripts that run outside programs against a build. They define usage().

contrib=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
    echo "$0: $1" >&2
    exit 2
}

# read_options NUMBERS TEXTS FLAGS ARGUMENT...
# The first three list the script's own options by kind. Each sets the variable of its name.
# Every script also takes --build, --only, --mca and --help.
read_options() {
    local numbers=" $1 " texts=" $2 build only " flags=" $3 " name
    shift 3
    build=$(dirname "$contrib")/build
    # shellcheck disable=SC2034 # for the script
    only=''
    while [[ $# -gt 0 ]]; do
        if [[ $1 == --*=* ]]; then
            set -- "${1%%=*}" "${1#*=}" "${@:2}"
        fi
        name=${1#--}
        if [[ $1 == -h || $1 == --help ]]; then
            usage
            exit 0
        elif [[ ! $1 =~ ^--[a-z-]+$ || "$numbers$texts$flags mca " != *" $name "* ]]; then
            fail "unknown option \"$1\"; try --help"
        elif [[ $name == mca ]]; then
            [[ $# -ge 3 && $2 =~ ^[a-z][a-z0-9_]*$ ]] ||
                fail '--mca takes a lower-case parameter name and a value'
            export "OMPI_MCA_$2=$3"
            shift 3
        elif [[ $flags == *" $name "* ]]; then
            printf -v "${name//-/_}" 1
            shift
        else
            [[ $numbers != *" $name "* || ${2-} =~ ^[1-9][0-9]*$ ]] ||
                fail "$1 takes a positive whole number, not \"${2-}\""
            [[ $# -ge 2 ]] || fail "$1 takes a value"
            printf -v "${name//-/_}" %s "$2"
            shift 2
        fi
    done
    [[ -x $build/test/support/launch ]] ||
        fail "$build is not a finished build: run contrib/setup example, or give --build"
    build=$(realpath "$build")
}

# Prints what configure chose for a variable, such as MPICC.
configured() {
    (cd "$build" && ./config.status --file=- <<<"@$1@")
}
