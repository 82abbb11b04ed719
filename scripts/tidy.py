"""tidy.py FILE...: runs clang-tidy on those sources, with the flags that build/ compiles them with.

Nearly all of clang-tidy's time goes to the system headers, so files of one folder and target are checked
as one translation unit. A batch that does not compile, as when two files use the same private name, is
halved until its parts do.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build").resolve()
LARGEST_BATCH = 16

Flags = tuple[str, ...]


def flags_by_file() -> dict[Path, Flags]:
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[1:words.index("-o")])
    return flags


def findings(files: list[Path], flags: Flags) -> str:
    with tempfile.NamedTemporaryFile("w", dir=BUILD, suffix=files[0].suffix) as batch:
        batch.writelines(f'#include "{file}" // NOLINT(bugprone-suspicious-include)\n' for file in files)
        batch.flush()
        unit = [str(files[0]), "--", *flags] if len(files) == 1 else [batch.name, "--", *flags, "-Wno-shadow"]
        result = subprocess.run(["clang-tidy", "--quiet", "--config-file=.clang-tidy", *unit],
                                capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    if len(files) == 1 or "[clang-diagnostic-" not in result.stdout:
        return result.stdout or result.stderr
    half = len(files) // 2
    return findings(files[:half], flags) + findings(files[half:], flags)


def main() -> int:
    known = flags_by_file()
    groups: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    for file in (Path(name).resolve() for name in sys.argv[1:]):
        if file not in known:
            sys.exit(f"{file} belongs to no target of the build")
        # C sources are small programs, each with a main of its own.
        groups[file.parent if file.suffix == ".cpp" else file, known[file]].append(file)
    batches = [(files[start:start + LARGEST_BATCH], flags)
               for (_, flags), files in groups.items() for start in range(0, len(files), LARGEST_BATCH)]
    batches.sort(key=lambda batch: -len(batch[0]))
    status = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for text in pool.map(lambda batch: findings(*batch), batches):
            print(text, end="", flush=True)
            status |= bool(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
