"""Runs libFuzzer from the kept inputs. What it finds stays in BUILD/fuzz for the next run."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import urllib.parse
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
PLAIN = "".join(chr(code) for code in range(33, 127) if chr(code) != "%")
MOST_KEPT, LONGEST_KEPT = 60, 160


def escaped(data: bytes) -> str:
    return urllib.parse.quote_from_bytes(data, PLAIN)


class Target:
    def __init__(self, build: Path, name: str) -> None:
        self.build, self.name = build, name
        self.kept = CORPUS / f"{name}.txt"
        self.found = build / "fuzz" / name

    def unpack(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for line in self.kept.read_text().splitlines():
            if not line.startswith("#"):
                data = urllib.parse.unquote_to_bytes(line.partition(" ")[2])
                (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)

    def libfuzzer(self, *arguments: object) -> str:
        command = [self.build / "unit/fuzzer", "-rss_limit_mb=2048", "-timeout=30", "-max_len=1024",
                   "-print_funcs=0", f"-artifact_prefix={self.found}-", *arguments]
        return subprocess.run([str(word) for word in command], env=os.environ | {"FUZZ_TARGET": self.name},
                              stderr=subprocess.PIPE, text=True, errors="replace").stderr

    def fuzz(self, seconds: int) -> bool:
        self.unpack(self.found)
        log = self.libfuzzer(f"-max_total_time={seconds}", self.found)
        if done := re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", log, re.MULTILINE):
            print(f"{self.name}: {done[1]} inputs, {done[2]} edges, no fault", flush=True)
            return True
        print(*(line for line in log.splitlines() if not re.match(r"#\d|INFO", line)), sep="\n")
        if artifact := re.search(r"written to (\S+)", log):
            print(f"{self.name}: once that is mended, add to {self.kept}:")
            print("refuse", escaped(Path(artifact[1]).read_bytes()), flush=True)
        return False

    def keep(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            self.unpack(Path(name))
            known = set(Path(name).iterdir())
            self.libfuzzer("-set_cover_merge=1", "-use_counters=0", name, self.found)
            lines = [escaped(file.read_bytes()) for file in set(Path(name).iterdir()) - known]
        lines = sorted((line for line in lines if len(line) <= LONGEST_KEPT), key=len, reverse=True)
        with self.kept.open("a") as kept:
            kept.writelines(f"survive {line}\n" for line in sorted(lines[:max(MOST_KEPT - len(known), 0)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("build", type=Path)
    parser.add_argument("seconds", type=int)
    parser.add_argument("targets", nargs="*")
    options = parser.parse_intermixed_args()
    passed = True
    for name in options.targets or sorted(file.stem for file in CORPUS.iterdir()):
        target = Target(options.build, name)
        if not target.fuzz(options.seconds):
            passed = False
        elif options.keep:
            target.keep()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
