"""layers.py FILE...: checks that those sources include only what docs/architecture.md allows."""

import re
import sys
from pathlib import Path

# What each top folder may use, beside itself.
USES: dict[str, list[str]] = {
    "base": [],
    "hostfiles": ["base"],
    "pmi": ["base"],
    "plugins": ["base", "hostfiles", "runtime/settings"],
    "launcher": ["base", "hostfiles", "pmi", "plugins", "runtime/settings"],
    "runtime": ["base", "pmi"],
    "profiler": ["base", "runtime"],
}

# Within these, a folder may use only those before it.
LAYERS = {
    "launcher": "placement options programs plan stage connect protocol tree output mpi status profile "
                "debug agent persistent job doctor submit yrun yasmin".split(),
    "runtime": "include settings support bootstrap transport memory dsm profile deadlock ipc posts "
               "collectives locks heap server rank image interpose api toolchain".split(),
    "profiler": "record analysis report collect".split(),
}


def objection(source: Path, header: Path) -> str:
    """Empty if the one may include the other."""
    top, folder = source.parts[:2]
    if header.parts[0] != top:
        allowed = header.parts[0] not in USES or any(header.is_relative_to(used) for used in USES[top])
        return "" if allowed else f"{top}/ may not use {header.parent}/"
    layers = LAYERS.get(top)
    if not layers:
        return ""
    for name in (folder, header.parts[1]):
        if name not in layers:
            return f"{top}/{name}/ has no place among the layers in scripts/layers.py"
    if layers.index(header.parts[1]) > layers.index(folder):
        return f"{top}/{folder}/ lies below {top}/{header.parts[1]}/ and may not use it"
    return ""


def main() -> int:
    status = 0
    for source in map(Path, sys.argv[1:]):
        if source.parts[0] not in USES:
            continue
        for number, line in enumerate(source.read_text().splitlines(), 1):
            included = re.match(r'#include "(.+/.+)"', line)
            if included and (why := objection(source, Path(included[1]))):
                print(f"{source}:{number}: {why}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
