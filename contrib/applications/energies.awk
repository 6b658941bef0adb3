# usage: awk -v tolerance=HARTREE -f energies.awk REFERENCE-OUTPUT OUTPUT
# Compares the total energies in two outputs of water.nw. Fails if one differs or is missing.

$1 == "Total" && $3 ~ /^energy:?$/ && $NF ~ /^-[0-9]+\.[0-9]+$/ {
    energy[FILENAME, $2] = $NF
}

END {
    count = split("DFT SCF MP2 CCSD CCSD(T)", methods)
    for (i = 1; i <= count; i++) {
        if (!((ARGV[1], methods[i]) in energy && (ARGV[2], methods[i]) in energy)) {
            print "no " methods[i] " energy"
            exit 1
        }
        difference = energy[ARGV[1], methods[i]] - energy[ARGV[2], methods[i]]
        difference = difference < 0 ? -difference : difference
        largest = difference > largest ? difference : largest
    }
    printf "%d energies differ from osc/sm's by at most %.1e hartree\n", count, largest
    exit largest > tolerance + 0
}
