"""Runs and times commands. As a program it serves requests, so that entering a test host is not timed."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Failed(Exception):
    """A contender's command failed."""


class Run(NamedTuple):
    status: int
    seconds: float
    peak_bytes: int  # of the command or its largest waited-for descendant; never less than this process's
    out: str
    err: str
    cpu_seconds: float = 0  # of the command and its waited-for descendants


def execute(argv: list[str], limit: float) -> Run:
    """Past `limit` seconds the command's process group is killed."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        # Some launchers mistake an early end of their input for an error, so the pipe stays open.
        start = time.perf_counter()
        try:
            child = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=out, stderr=err, process_group=0)
        except OSError as error:
            return Run(127, 0, 0, "", str(error))
        with child:
            ended = os.pidfd_open(child.pid)
            if not select.select([ended], [], [], limit)[0]:
                os.killpg(child.pid, signal.SIGKILL)
                os.write(err.fileno(), f"\nno end within {limit} s".encode())
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            os.close(ended)
            child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        texts = [file.read().decode(errors="replace") for file in (out, err)]
        return Run(child.returncode, seconds, usage.ru_maxrss * 1024, texts[0], texts[1],
                   usage.ru_utime + usage.ru_stime)


if __name__ == "__main__":
    for request in sys.stdin:
        print(json.dumps(execute(*json.loads(request))), flush=True)
