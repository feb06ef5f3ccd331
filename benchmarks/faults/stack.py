"""The deployment as processes on loopback: PostgreSQL, Redis, S3, two sites and two workers."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg

JOB_SECONDS = 20
DEEPANGEL = [sys.executable, "-m", "deepangel"]


def wait_for(condition: Callable[[], object], seconds: float, what: str) -> object:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(psycopg.OperationalError, httpx2.TransportError, OSError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise TimeoutError(f"Gave up waiting for {what}.")


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [one.getsockname()[1] for one in sockets]
    for one in sockets:
        one.close()
    return ports


class Stack:
    def __init__(self, folder: Path) -> None:
        self.folder, self.running = folder, {}
        pg, redis, s3, *ports = free_ports(12)
        self.web_ports, password = ports[:2], secrets.token_hex(16)
        self.database_url = f"postgresql://deepangel:{password}@127.0.0.1:{pg}/postgres"
        self.environment = {
            "DEEPANGEL_DATABASE_URL": self.database_url,
            "DEEPANGEL_REDIS_URL": f"redis://:{password}@127.0.0.1:{redis}",
            "DEEPANGEL_MEDIA_URL": "s3://pictures",
            "DEEPANGEL_DATA_DIR": str(folder / "site"),
            "DEEPANGEL_LOG_FORMAT": "json",
            "DEEPANGEL_JOB_SECONDS": str(JOB_SECONDS),
            "DEEPANGEL_SEGMENTER": "builtin",
            "DEEPANGEL_INPAINTER": "builtin",
            "DEEPANGEL_UPLOADS_PER_ADDRESS_HOUR": "100000",
            "AWS_ENDPOINT": f"http://127.0.0.1:{s3}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            # Given keys, the client never asks a cloud's metadata service for some.
            "AWS_ACCESS_KEY_ID": "deepangel",
            "AWS_SECRET_ACCESS_KEY": password,
            "OMP_NUM_THREADS": "1",
        }
        names = (
            "master.port master.port.grpc volume.port volume.port.grpc filer.port "
            "filer.port.grpc s3.port.grpc"
        )
        weed_ports = [
            f"-{name}={port}" for name, port in zip(names.split(), ports[2:], strict=True)
        ]
        self.lines = {
            "postgres": [
                "postgres",
                "-D",
                folder / "postgres",
                "-p",
                pg,
                "-h",
                "127.0.0.1",
                "-k",
                "",
            ],
            "redis": [
                "redis-server",
                "--bind",
                "127.0.0.1",
                "--port",
                redis,
                "--save",
                "",
                "--requirepass",
                password,
            ],
            "s3": [
                "weed",
                "server",
                "-s3",
                f"-dir={folder / 's3'}",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                f"-s3.port={s3}",
                "-s3.port.iceberg=0",
                "-master.volumeSizeLimitMB=200",
                "-master.telemetry=false",
                *weed_ports,
            ],
            **{
                f"web{n}": [*DEEPANGEL, "serve", "--no-worker", "--port", port]
                for n, port in enumerate(self.web_ports)
            },
            **{f"worker{n}": [*DEEPANGEL, "worker"] for n in range(2)},
        }
        self.password, self.master = password, f"127.0.0.1:{ports[2]}.{ports[3]}"
        # PostgreSQL refuses to run as root.
        self.postgres_user = "postgres" if os.geteuid() == 0 else None

    def prepare(self) -> None:
        os.environ.update(self.environment)
        self.folder.chmod(0o711)
        for name in ("postgres", "s3"):
            (self.folder / name).mkdir()
        if self.postgres_user:
            shutil.chown(self.folder / "postgres", self.postgres_user)
        (self.folder / "password").write_text(self.password)
        initdb = [
            "initdb",
            "-D",
            "postgres",
            "-U",
            "deepangel",
            "-E",
            "UTF8",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
        ]
        subprocess.run(
            initdb, cwd=self.folder, user=self.postgres_user, check=True, capture_output=True
        )
        (self.folder / "password").unlink()
        self.start("postgres", "redis", "s3")
        wait_for(lambda: httpx2.get(self.environment["AWS_ENDPOINT"], trust_env=False), 90, "S3")
        bucket = "s3.bucket.create -name pictures"
        shell = ["weed", "shell", f"-master={self.master}"]
        subprocess.run(shell, input=bucket, text=True, check=True, capture_output=True, timeout=90)
        subprocess.run([*DEEPANGEL, "migrate"], check=True)

    def start(self, *names: str) -> None:
        for name in names:
            with (self.folder / f"{name}.log").open("a") as log:
                user = self.postgres_user if name == "postgres" else None
                words = list(map(str, self.lines[name]))
                self.running[name] = psutil.Popen(
                    words, cwd=self.folder, stdout=log, stderr=log, user=user
                )

    def family(self, name: str) -> list[psutil.Process]:
        return [self.running[name], *self.running[name].children(recursive=True)]

    def kill(self, *names: str) -> None:
        """SIGKILL, for the process and all of its children."""
        for name in names:
            family = self.family(name)
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(family, timeout=10)
            del self.running[name]

    def megabytes(self, name: str) -> int:
        return round(max(process.memory_info().rss for process in self.family(name)) / 1e6)

    def sql(self, statement: str, *values: object) -> list[tuple]:
        with psycopg.connect(self.database_url, autocommit=True, connect_timeout=5) as connection:
            return connection.execute(statement, values).fetchall()
