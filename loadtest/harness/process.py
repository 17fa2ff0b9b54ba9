"""Child processes on chosen cores, and what they cost."""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from time import clock_gettime
from typing import Any

BUILD = Path(os.environ.get("BENCH_BUILD", "build")).resolve()
WORK = Path(os.environ.get("BENCH_WORK", BUILD / "bench")).resolve()
TOKSERVE = BUILD / "tokserve"

_CORES = sorted(os.sched_getaffinity(0))
MEASURED_CORE, CLIENT_CORE = _CORES[-1], _CORES[0]

Command = Sequence[object]


@contextlib.contextmanager
def spawn(
    command: Command, cores: Sequence[int] = (MEASURED_CORE,), env: Mapping[str, str] | None = None, **streams: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a process on `cores`, and afterwards ends it with all that it started."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]
    with subprocess.Popen(pinned, env={**os.environ, **(env or {})}, process_group=0, **streams) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run_json(command: Command, core: int = MEASURED_CORE, env: Mapping[str, str] | None = None) -> Any:
    """The JSON that a command prints."""
    with spawn(command, [core], env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} ended with {process.returncode}:\n{errors.decode()}")
    return json.loads(output)


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    members = [pid]
    for member in members:
        for children in Path(f"/proc/{member}/task").glob("*/children"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # The thread has ended.
                members += map(int, children.read_text().split())
    return members


def cpu_seconds(pid: int) -> float:
    """User and system time of all the threads of one process, to the nanosecond."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return clock_gettime(clock.value)


def memory_bytes(pid: int, field: str = "VmRSS") -> int:
    """Resident memory of one process, or its peak for "VmHWM"."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024
