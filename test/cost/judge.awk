# usage: awk -f judge.awk BOUNDS PROFILES
# Reports in TAP. Of a path's profiles the cheapest counts, since the first may set things up, and
# the progress thread may take a batch away in any.

FNR == NR {
    if ($0 !~ /^(#|$)/) {
        paths[++count] = $1
        bound[$1] = $2
    }
    next
}

/^desc: Trigger: / {
    path = $3 == "Client" ? $5 : ""
    calls = $6
    instructions = allocations = system_calls = 0
}

/^ob=/ { in_component = /mca_osc_newrma/ }
/^fn=/ { in_allocator = /^fn=(malloc|calloc|realloc|free|(posix_)?memalign|aligned_alloc)/ }

# The line after this one holds a callee's cost, which also stands under the callee's own name.
/^calls=/ { getline; next }

/^[0-9]/ {
    instructions += in_component ? $2 : 0
    allocations += in_allocator ? $2 : 0
    system_calls += $3
}

/^totals:/ && path != "" {
    keep_least("instructions", instructions / calls)
    keep_least("allocations", allocations)
    keep_least("system calls", system_calls)
}

function keep_least(what, value) {
    if (!((path, what) in least) || value < least[path, what]) {
        least[path, what] = value
    }
}

END {
    for (i = 1; i <= count; i++) {
        path = paths[i]
        spent = least[path, "instructions"]
        faults = spent == 0 ? ", was not profiled" : spent > bound[path] ? ", is too long" : ""
        faults = faults (least[path, "allocations"] ? ", allocates" : "")
        faults = faults (least[path, "system calls"] ? ", makes system calls" : "")
        printf "%sok %d %s: %.0f instructions of %d%s\n", faults ? "not " : "", i, path, spent,
            bound[path], faults
    }
    print "1.." count
}
