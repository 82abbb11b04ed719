#!/usr/bin/env python3
"""Runs each line of launchers.txt under yrun and under other launchers, and compares what the ranks see.

Usage: compare_launchers.py TABLE MANUAL YRUN PEER=PROGRAM...

YRUN is yrun under the name mpiexec or mpirun, which picks the table's lines. Works in the current folder.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

FIELDS = ["host", "local", "program", "directory", "variables", "cpus"]
PROBE = r"""#!/bin/sh
cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
local=${MPI_LOCALRANKID:-$OMPI_COMM_WORLD_LOCAL_RANK}/${MPI_LOCALNRANKS:-$OMPI_COMM_WORLD_LOCAL_SIZE}
rank=${PMI_RANK:-$OMPI_COMM_WORLD_RANK}/${PMI_SIZE:-$OMPI_COMM_WORLD_SIZE}
echo "<rank $rank|$(uname -n)|$local|$*|$(pwd -P)|A=$A,B=$B,MCA=$OMPI_MCA_btl|$cpus>"
"""
ASKS_FOR_BINDING = re.compile(r"bind-to|binding_policy|PE=|pe=|cpus-per|rankfile|-rf |map-by (core|hwthread)")

# For each field, its values by rank. Empty if the launch failed.
Sight = dict[str, list[str]]


@dataclass
class Row:
    line: str
    only: list[str] = field(default_factory=list)
    # Each has a peer's name or its start, the fields, and the manual's words.
    differences: list[tuple[str, list[str], str]] = field(default_factory=list)
    ours: dict[str, str] = field(default_factory=dict)


def read_table(path: str) -> list[Row]:
    """Also writes the table's files."""
    rows: list[Row] = []
    for line in Path(path).read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        if match := re.fullmatch(r"file (\S+): (.*)", line):
            Path(match[1]).write_text(match[2].replace(" | ", "\n") + "\n")
        elif match := re.fullmatch(r"  only (.*)", line):
            rows[-1].only = match[1].split()
        elif match := re.fullmatch(r'  (\w+) differs in ([\w, ]+): "(.*)"', line):
            rows[-1].differences.append((match[1], match[2].split(", "), match[3]))
        elif match := re.fullmatch(r"  our (\w+): (.*)", line):
            rows[-1].ours[match[1]] = match[2]
        else:
            assert not line.startswith(" "), line
            rows.append(Row(line))
    return rows


def launch(line: str, program: str) -> tuple[Sight, str]:
    command = re.sub(r"\bmpi(run|exec) ", f"timeout -k 2 10 {program} ", line, count=1)
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    said = (done.stdout + done.stderr).decode(errors="replace")
    reports = re.findall(r"<rank (\d+)/(\d+)\|(.*)>", said)
    found = sorted((int(rank), int(size), rest) for rank, size, rest in reports)
    is_whole = [entry[:2] for entry in found] == [(rank, len(found)) for rank in range(len(found))]
    if done.returncode != 0 or not found or not is_whole:
        return {}, said
    return {name: [entry[2].split("|")[i] for entry in found] for i, name in enumerate(FIELDS)}, said


def compare(row: Row, yrun: str, peers: dict[str, str], manual: str) -> list[str]:
    """Returns what is wrong."""
    ours, we_said = launch(row.line, yrun)
    wrong = [f"the manual does not say: {words}" for _, _, words in row.differences if words not in manual]
    for name, expected in row.ours.items():
        got = " ".join(ours[name]) if ours else "refused"
        if got != expected:
            wrong.append(f"our {name}: {got}, not {expected}\n{we_said}")
    for peer, program in peers.items():
        if row.only and peer not in row.only:
            continue
        excused = {name for prefix, names, _ in row.differences if peer.startswith(prefix) for name in names}
        theirs, they_said = launch(row.line, program)
        if not theirs and ours and "all" not in excused:  # Open MPI's daemons sometimes crash as they start
            theirs, they_said = launch(row.line, program)
        if "all" in excused:
            if "host" not in row.ours or ours.get("host") == theirs.get("host"):
                wrong.append(f"the table must give our hosts, and those of {peer} must be others")
        elif not ours or not theirs:
            if ours or theirs or not row.ours:
                wrong.append(f"yrun said:\n{we_said}{peer} said:\n{they_said}")
        else:
            if not ASKS_FOR_BINDING.search(row.line):
                excused.add("cpus")
            wrong += [f"{name}: yrun {ours[name]}, {peer} {theirs[name]}"
                      for name in FIELDS if name not in excused and ours[name] != theirs[name]][:1]
    return wrong


def main() -> int:
    table, manual_path, yrun, *assignments = sys.argv[1:]
    peers = {peer: program for peer, _, program in (word.partition("=") for word in assignments)}
    manual = " ".join(Path(manual_path).read_text().split())
    Path("sub").mkdir(exist_ok=True)
    for path in (Path("probe"), Path("sub/probe")):
        path.write_text(PROBE)
        path.chmod(0o755)
    rows = [row for row in read_table(table) if re.search(rf"\b{os.path.basename(yrun)} ", row.line)]
    rows = [row for row in rows if not row.only or set(row.only) & set(peers)]
    with ThreadPoolExecutor(2) as pool:
        findings = list(pool.map(lambda row: compare(row, yrun, peers, manual), rows))
    for row, wrong in zip(rows, findings):
        if wrong:
            print(row.line, *wrong, sep="\n    ")
    print(f"{len(rows)} lines, {sum(map(bool, findings))} wrong")
    return int(any(findings) or not rows)


if __name__ == "__main__":
    sys.exit(main())
