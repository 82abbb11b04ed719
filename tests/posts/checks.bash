# Checks of posted calls that hold on one host and on several. Each takes a command that launches three ranks or more.
# shellcheck shell=bash disable=SC2154 # bats sets output

load ../deadlock/checks

check_last_calls_run() {
    local way
    for way in finalize exit; do
        run -0 "$@" posting ends_by_$way
        [[ $output == "the last call has run" ]]
    done
}

check_mistakes_are_named() {
    local refusal='called in a posted function, which must not wait for'
    end_with 1 misposting "$@" <<END
barrier rank ? on *: sci_barrier: $refusal*
finalize rank ? on *: sci_finalize: $refusal*
lock rank ? on *: sci_mutex_lock: $refusal*
throws rank ? on *: a function that rank 0 posted has thrown an exception: out of ideas*
rank *sci_post: the rank is ?; it must be*
no_function *sci_post: the function is NULL*
data *sci_post: the function at 0x* is not in the program or one of its libraries*
no_argument *sci_post: the argument is NULL*
size *sci_post: the size is -1*
destroyed *Map: an update or a visit has arrived for a map that is destroyed*
full $NAMED|rank ? waits in sci_mutex_lock *|rank 0 waits in sci_post for rank ? to run the calls posted to it|*runs posted calls only in*
relocks $NAMED|rank ? waits in sci_mutex_lock $LOCK, which the same thread holds already|*
END
}

# The counts are those of a plain awk program.
check_kmer_count() {
    awk 'BEGIN { srand(1); for (i = 0; i < 400; ++i) { if (i % 37 == 0) print ">ACGTACGT " i
        line = ""; for (j = int(rand() * 70); j > 0; --j) line = line substr("ACGTACGTACGTACGTACGTN", 1 + rand() * 21, 1)
        print line } }' >reads.fa
    run -0 "$@" kmer_count reads.fa 7
    [[ $output == "$(awk -v k=7 '
        /^>/ { text = text "N"; next }
        { text = text $0 }
        END {
            for (i = 1; i + k - 1 <= length(text); ++i) {
                kmer = substr(text, i, k); other = ""
                if (kmer ~ /N/) continue
                for (j = 1; j <= k; ++j) other = substr("TGCA", index("ACGT", substr(kmer, j, 1)), 1) other
                ++counts[kmer < other ? kmer : other]
            }
            for (kmer in counts) { ++distinct; ++spectrum[counts[kmer] < 10 ? counts[kmer] : 10] }
            print distinct " distinct " k "-mers"
            for (i = 1; i <= 10; ++i) if (spectrum[i]) print i (i == 10 ? " or more" : "") ": " spectrum[i]
        }' reads.fa)" ]]
}

check_bfs() {
    run -0 "$@" bfs 50000 4
    [[ $output == "$(bfs 50000 4)" && $(awk '{ reached += $3 } END { print reached }' <<<"$output") == 50000 ]]
}
