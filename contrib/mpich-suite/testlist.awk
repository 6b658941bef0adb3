# Turns one of MPICH's test lists into lines of: RANKS TIME-LIMIT PROGRAM [ARGUMENT...]
/^ *(#|$)/ { next }
{
    sub(/^@[a-z]*@/, "")
    limit = 180
    arguments = ""
    for (i = 3; i <= NF; i++) {
        if (sub(/^arg=/, "", $i)) {
            arguments = arguments " " $i
        } else if (sub(/^timeLimit=/, "", $i) && $i + 0 > limit) {
            limit = $i + 0
        }
    }
    print $2, limit, directory "/" $1 arguments
}
