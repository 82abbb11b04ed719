"""Where a suite's commands run: on this machine, or as an ordinary user on the head of a test cluster."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import runner

TESTBED = Path(__file__).resolve().parents[2] / "tests/support/testbed"
PYTHON = "/usr/bin/python3"  # one that the test user can run
TREE_FOLDERS = ("bin", "lib", "libexec", "include", "share", "programs")


class Place:
    def __init__(self, tree: Path, folder: Path, server: "subprocess.Popen[str]") -> None:
        self.tree = tree
        self.folder = folder
        self._server = server

    def run(self, argv: list[str], limit: float) -> runner.Run:
        assert self._server.stdin and self._server.stdout
        print(json.dumps([argv, limit]), file=self._server.stdin, flush=True)
        return runner.Run(*json.loads(self._server.stdout.readline()))


@contextmanager
def _serve(tree: Path, folder: Path, prefix: list[str]) -> Iterator[Place]:
    path = f"{tree}/bin:{tree}/programs:{os.environ['PATH']}"
    argv = [*prefix, "env", f"PATH={path}", PYTHON, "-c", Path(runner.__file__).read_text()]
    server = subprocess.Popen(argv, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with server:
        yield Place(tree, folder, server)


@contextmanager
def this_machine(build: Path) -> Iterator[Place]:
    with tempfile.TemporaryDirectory() as folder, _serve(build, Path(folder), []) as place:
        yield place


@contextmanager
def test_cluster(build: Path, hosts: int, options: list[str]) -> Iterator[Place]:
    state = Path(f"/var/tmp/yasmin-bench-{os.getpid()}")
    os.environ["TESTBED_DIR"] = str(state)
    try:
        subprocess.run([TESTBED, "up", str(hosts), *options], cwd="/", check=True)
        tree = state / "tree"  # the test user may be unable to read the build
        for name in TREE_FOLDERS:
            if (build / name).is_dir():
                shutil.copytree(build / name, tree / name, symlinks=True)
        subprocess.run(["chmod", "-R", "a+rX", tree], check=True)
        with _serve(tree, state / "home", [str(TESTBED), "run"]) as place:
            yield place
    finally:
        subprocess.run([TESTBED, "down"], cwd="/", check=True)
