"""What a user of a test host can get from the job of its user "tester". Comes on standard input.

    search NAME=HEX...  names the byte strings that the job's processes or the host's files give away
    knock [PORT]        calls the job's local sockets, and its ports or that one; prints the answers' sizes
    squat NAME          takes a name in the abstract namespace, and accepts no call
    pose PORT           plays yrun to an agent that calls back, and prints what that sends
"""

import os
import pwd
import socket
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterator

OWNER = pwd.getpwnam("tester")
MOST = 16 << 20  # of one file or mapping
NONCE, PROOF = 16, 32
AGENT_RESPONSE = 320 + NONCE + PROOF


def owners_processes() -> Iterator[Path]:
    """Test hosts share their process ids with the machine, but each has its own list of sockets."""
    here = os.stat("/proc/self/net/unix").st_ino
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if process.stat().st_uid == OWNER.pw_uid and (process / "net/unix").stat().st_ino == here:
                yield process


def piece(file: Path, start: int = 0, size: int = MOST) -> bytes:
    with suppress(OSError, OverflowError), open(file, "rb", buffering=0) as opened:
        return os.pread(opened.fileno(), min(size, MOST), start)
    return b""


def readable() -> Iterator[bytes]:
    for process in owners_processes():
        yield from (piece(process / name) for name in ("cmdline", "environ", "status"))
        with suppress(OSError):
            yield from (piece(file) for file in (process / "fd").iterdir() if file.is_file())
        for line in piece(process / "maps").splitlines():
            start, end = (int(number, 16) for number in line.split()[0].split(b"-"))
            if b" rw" in line:
                yield piece(process / "mem", start, end - start)
    for folder in ("/tmp", "/dev/shm", "/run", OWNER.pw_dir, f"{OWNER.pw_dir}/../hosts"):
        for parent, _, names in os.walk(folder):
            yield from (piece(file) for name in names if (file := Path(parent, name)).is_file())


def search(*needles: str) -> None:
    wanted = {name: bytes.fromhex(digits) for name, digits in (needle.split("=") for needle in needles)}
    print(*sorted({name for text in readable() for name, needle in wanted.items() if needle in text}))


def call_local_sockets() -> Iterator[tuple[str, socket.socket]]:
    share_board = struct.pack("IIQQQ", 1, 1, 0, 0, 4096)
    list_hosts = struct.pack("<I5x", 5)
    for fields in (line.split() for line in Path("/proc/net/unix").read_text().splitlines()):
        if fields[3] == "00010000" and fields[-1].startswith("@") and "yasmin" in fields[-1]:
            words = fields[-1][1:].split("-")
            line = socket.socket(socket.AF_UNIX, int(fields[4]))
            line.connect("\0" + fields[-1][1:])
            with suppress(ConnectionError):
                line.send(share_board if words[1] == "server" else list_hosts)
            yield words[1] if words[0] == "yasmin" else "crash", line


def call_ports(only: int) -> Iterator[tuple[str, socket.socket]]:
    """Greets each port as every node of a small job, with a proof of zeroes, and then sends a put."""
    put = struct.pack("IBBHQQ BBHIQQQ 8s", 40, 0, 0, 0, 1, 0, 240, 0, 0, 8, 3, 0, 0, b"intruder")
    sockets = Path("/proc/net/tcp").read_text() + Path("/proc/net/tcp6").read_text()
    for fields in (line.split() for line in sockets.splitlines()):
        for node in range(4) if fields[3] == "0A" and int(fields[7]) == OWNER.pw_uid else ():
            address, port = fields[1].split(":")
            if only not in (0, int(port, 16)):
                break
            line = socket.create_connection(("127.0.0.1", int(port, 16)))
            with suppress(ConnectionError):
                line.sendall(b"Yasmin\x01\0" + struct.pack("6I16x32x", 1 - node % 2, node, 0, 0, 0, 1) + put)
                line.sendall(b"node1 0.1.0".ljust(AGENT_RESPONSE))
            yield "pmix" if address == "0100007F" else "port", line


def bytes_until_dropped(line: socket.socket) -> int:
    count = 0
    with suppress(ConnectionError):
        while answer := line.recv(4096):
            count += len(answer)
    return count


def knock(port: str = "0") -> None:
    lines = [*call_local_sockets(), *call_ports(int(port))]
    print("called", file=sys.stderr, flush=True)
    print(*sorted({f"{name}:{bytes_until_dropped(line)}" for name, line in lines}))


def squat(name: str) -> None:
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as plug:
        listener.bind("\0" + name)
        listener.listen(0)
        plug.connect("\0" + name)
        print("listening", flush=True)
        while not Path("stop").exists():
            time.sleep(0.05)


def pose(port: str) -> None:
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        print("listening", flush=True)
        line = listener.accept()[0]
        line.sendall(bytes(NONCE))
        said = line.recv(AGENT_RESPONSE, socket.MSG_WAITALL)
        line.sendall(said[-PROOF:])
        print(said, bytes_until_dropped(line))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
