# Totals the results in Automake's .trs files.
$1 == ":test-result:" {
    count[$2]++
}

END {
    printf "%d passed, %d failed", count["PASS"], count["FAIL"] + count["XPASS"] + count["ERROR"]
    skipped = count["SKIP"] + count["XFAIL"]
    print skipped ? ", " skipped " skipped" : ""
}
