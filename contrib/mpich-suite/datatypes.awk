# Turns MPICH's table of datatype tests into a test list. Each test draws random nested datatypes
# of one signature. By default each program runs once; with all=1, at every count of the table.
BEGIN { FS = ":" }

function entry(type, count, seed, draws)
{
    print $1, $5, "arg=-type=" type, "arg=-count=" count, "arg=-seed=" seed,
        "arg=-testsize=" draws, $4
}

!sub(/^rma\//, "") { next }

!all && !seen[$1]++ { entry("MPI_INT", 17, 1, 16) }

all {
    for (i = split($3, counts, " "); i > 0; i--) {
        entry("MPI_INT", counts[i], ++seed, $6)
        entry("MPI_INT:4+MPI_DOUBLE:8", counts[i], ++seed, $6)
    }
}
