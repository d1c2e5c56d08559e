import os
import re
import subprocess
import threading
from pathlib import Path

import pytest
from braid_client import Client

PROGRAM = Path(__file__).parents[2] / "bin" / "braid"


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """A running braid, whose backlog is small enough to fill."""
    command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", "--http", "off", "--backlog", "2"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NATS_", "OTEL_"))}
    with subprocess.Popen(
        command, cwd=tmp_path_factory.mktemp("braid"), env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            ready = next(line for line in server.stderr if "msg=ready" in line)
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield re.search(r"nats=(\S+)", ready)[1]
        finally:
            server.terminate()
            server.wait()


@pytest.fixture(scope="session")
def kb(url):
    texts = [
        "We retry a failed charge three times.",
        "Passwords expire.",
        "Otters hold hands.",
        "Tides follow the moon.",
    ]
    with Client("kb", url) as client:
        client.put([{"id": str(n), "text": text, "metadata": {"n": n}} for n, text in enumerate(texts)], wait=True)
        yield client
