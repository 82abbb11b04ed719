"""A dry run on 100,000 hosts, however they are written down."""

from ..harness import Bench, at_most

HOSTS = 0
COUNT = 100_000


def bench_100000_hosts(bench: Bench) -> None:
    names = [f"node{i:06}.cluster" for i in range(COUNT)]
    files = {
        "a range": f"node[000000-{COUNT - 1:06}].cluster:10\n",
        "a line each": "".join(f"{name} slots=10\n" for name in names),
        "YAML": "hosts:\n" + "".join(f"  - name: {name}\n    slots: 10\n" for name in names),
    }
    for form, text in files.items():
        (bench.folder / "hosts").write_text(text)
        ms = bench.measure({"yrun": bench.timed("yrun --dry-run -f hosts app >/dev/null")}, rounds=3)["ms"]
        bench.row(f"Plan 1,000,000 ranks on 100,000 hosts, {form}", "ms", ms, at_most(1000, "1 s"))
