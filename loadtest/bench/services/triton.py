"""Starts the Triton server inside nvidia-pytriton on a model repository, without that package's proxy in between."""

import contextlib
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from loadtest.bench.peers import ONE_THREAD, environment_python
from loadtest.bench.services.job import Job
from loadtest.bench.wire import PIPELINE
from loadtest.harness.server import HOST, Server, serve

PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
ENVIRONMENT = environment_python("bench-triton").parents[1]
TRITON = ENVIRONMENT / f"lib/python{PYTHON_VERSION}/site-packages/pytriton/tritonserver"
SHAPES = {"lengths": [-1], "offset_mapping": [-1, -1, 2]}


def _write_model(folder: Path, job: Job) -> None:
    (folder / "1").mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("triton_model.py"), folder / "1/model.py")
    (folder / "1/loadtest").symlink_to(Path("loadtest").resolve())  # The backend ignores PYTHONPATH.
    lines = [
        'backend: "python"',
        "instance_group { kind: KIND_CPU }",
        'input { name: "text" data_type: TYPE_STRING dims: [-1] }',
        *(
            f'output {{ name: "{name}" data_type: TYPE_INT64 dims: {SHAPES.get(name, [-1, -1])} }}'
            for name in job.outputs
        ),
    ]
    (folder / "config.pbtxt").write_text("\n".join(lines))


def _link_backend(folder: Path) -> None:
    """The wheel keeps a stub for each version of Python apart from the backend, which wants one beside it."""
    folder.mkdir(parents=True)
    for source in (TRITON / "backends/python", TRITON / "python_backend_stubs" / PYTHON_VERSION):
        for file in source.iterdir():
            (folder / file.name).symlink_to(file)


def _free_port() -> int:
    """Triton does not say which port it got for 0."""
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def triton(job: Job) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="bench-triton-") as folder:
        _write_model(Path(folder, "models", PIPELINE), job)
        _link_backend(Path(folder, "backends/python"))
        region = Path(folder).name
        command = [
            TRITON / "bin/tritonserver",
            f"--model-repository={folder}/models",
            f"--backend-directory={folder}/backends",
            f"--backend-config=python,shm-region-prefix-name={region}",
            f"--http-address={HOST}",
            f"--http-port={_free_port()}",
            "--http-thread-count=1",
            "--allow-grpc=false",
            "--allow-metrics=false",
            "--disable-auto-complete-config",
        ]
        env = {**ONE_THREAD, "PATH": f"{ENVIRONMENT / 'bin'}:{os.environ['PATH']}", "BENCH_JOB": job.argument()}
        try:
            with serve(command, env=env, ready_path="/v2/health/ready") as server:
                yield server
        finally:
            for leftover in Path("/dev/shm").glob(f"{region}*"):
                leftover.unlink()
