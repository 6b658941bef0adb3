# usage: awk -v ranks=N -v routes='ROUTE|...' -f operations.awk LOG
# Adds up what osc_newrma_statistics printed. Fails if some rank used none of the routes.

/osc\/newrma: window / && match($0, /rank [0-9]+ of /) {
    split(substr($0, RSTART), words)
    for (i = 1; i <= NF; i++) {
        if (words[4] + 0 == ranks && $i ~ "^(" routes ")_operations=") {
            split($i, counter, "=")
            operations[words[2]] += counter[2]
        }
    }
}

END {
    for (rank = 0; rank < ranks; rank++) {
        if (!operations[rank]) {
            print "newrma served no operation of rank " rank " by " routes
            exit 1
        }
        total += operations[rank]
    }
    print "newrma served " total " operations by " routes
}
