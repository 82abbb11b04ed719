"""One file for each suite.

A suite sets HOSTS to the number of test hosts that it needs (0 for none), and may set TESTBED_OPTIONS,
such as ["--slurm"]. Each of its functions named bench_PART takes a Bench, measures, and prints rows.
"""
