"""The benchmarks: run them with scripts/bench."""
