import http.server
import os
import threading
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # thread pools that share cores slow each other several times over
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
REAL_DATA = Path(os.environ["LTLEARN_DATA"]).resolve() if os.environ.get("LTLEARN_DATA") else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder and cache, and can reach no host but this one."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("LTLEARN_DATA", raising=False)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")


@pytest.fixture
def real_data():
    """Gives the path of a data set below LTLEARN_DATA, or skips the test."""

    def path(name):
        if REAL_DATA is None or not (REAL_DATA / name).exists():
            pytest.skip(f"LTLEARN_DATA has no {name}")
        return REAL_DATA / name

    return path


@pytest.fixture
def site(tmp_path):
    """The URL at which the folder `site` is served on loopback."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
