# shellcheck shell=bash
# Runs MPI jobs from this folder of the build tree, and reports each as one test in TAP.
# The arguments of a job are those of test/support/launch.
# NEWRMA_TEST_ONLY keeps just the tests whose description contains its text.

count=0
failures=0
output=

# Keeps the job's output for the checks that follow it.
launch() {
    output=$(../support/launch "$@" 2>&1)
}

said() {
    grep -Eq -- "$1" <<<"$output" || ! output+=$'\n'"Nothing here matches: $1"
}

# expect DESCRIPTION COMMAND...
expect() {
    if [[ $1 != *${NEWRMA_TEST_ONLY-}* ]]; then
        return
    fi
    count=$((count + 1))
    if "${@:2}"; then
        echo "ok $count $1"
        echo "# $(grep -c '^ok' <<<"$output") cases passed, at $SECONDS s"
    else
        failures=$((failures + 1))
        echo "not ok $count $1"
        echo "# ${output//$'\n'/$'\n'# }"
    fi
}

# is_caught MUTANT COMPLAINT JOB...: the job fails on the mutant, and for the right reason.
is_caught() {
    local path
    path=$(../../contrib/uninstalled printenv OMPI_MCA_mca_base_component_path)
    path=$PWD/mutants/$1/.libs:$path
    ! NEWRMA_TEST_WRAPPER="env OMPI_MCA_mca_base_component_path=$path" \
        OMPI_MCA_odls_base_sigkill_timeout=0 launch "${@:3}" && said "$2"
}

finish() {
    echo "1..$count"
    [[ $count != 0 && $failures == 0 ]]
}
