import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers.datasets import download as module
from helpers.datasets import mnist
from helpers.datasets.download import UnreachableError, download
from helpers.datasets.stand_ins import mnist_stand_in
from helpers.errors import VisionError
from helpers.lesson import Lesson

CONTENT = bytes(range(256)) * 40
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        _, kind, name = self.path.split("/")
        content = self.server.files.get(name, CONTENT)
        self.send_response(404 if kind == "missing" else 200)
        if kind != "unannounced":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"good": content, "altered": content[::-1]}.get(kind, content[:100]))
        if kind == "stalled":
            time.sleep(1)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirrors(monkeypatch):
    """Gives the address of a loopback mirror of each kind. The dead one accepts no connection."""
    monkeypatch.delenv("VISION_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(mnist, "MIRRORS", ())
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server, socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def address(kind):
            port = dead.getsockname()[1] if kind == "dead" else server.server_port
            return f"http://127.0.0.1:{port}/{kind}/"

        address.files = server.files = {}
        yield address
        server.shutdown()


def test_bad_mirrors_are_passed_over(mirrors, tmp_path):
    urls = [mirrors(kind) + "file" for kind in ("dead", "missing", "cut", "altered", "good")]
    assert download(urls, SHA256, tmp_path / "new" / "file").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("cut", "cut off"),
        ("stalled", "cut off"),
        ("unannounced", "wrong checksum"),
        ("altered", "wrong checksum"),
        ("missing", "404"),
    ],
)
def test_a_host_that_answers_badly_is_an_error_and_costs_no_file(mirrors, tmp_path, kind, cause):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(VisionError, match=cause) as failure:
        download([mirrors(kind) + "file", mirrors("dead")], SHA256, tmp_path / "file")
    assert not isinstance(failure.value, UnreachableError)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "mine"}


def test_offline_asks_no_host_and_says_what_to_fetch(mirrors, monkeypatch, tmp_path):
    monkeypatch.setenv("VISION_OFFLINE", "1")
    with pytest.raises(UnreachableError, match=r"Fetch http://127\S+/good/file yourself"):
        download([mirrors("good") + "file"], SHA256, tmp_path / "file")


def test_mnist_is_downloaded_once(mirrors, monkeypatch, tmp_path):
    served = {path.name: path.read_bytes() for path in mnist_stand_in().rglob("*.gz")}
    mirrors.files.update(served)
    checksums = {name: hashlib.sha256(served[f"{name}.gz"]).hexdigest() for name in mnist.SHA256}
    monkeypatch.setattr(mnist, "SHA256", checksums)
    for kind in ("good", "dead"):
        monkeypatch.setattr(mnist, "MIRRORS", (mirrors(kind),))
        assert mnist.load_mnist().test_images.shape == (2000, 28, 28)
    assert {path.name for path in (tmp_path / "data/MNIST/raw").iterdir()} == set(served)


def test_a_notebook_uses_a_stand_in_only_when_no_host_answers(mirrors, monkeypatch):
    monkeypatch.setattr(mnist, "MIRRORS", (mirrors("cut"),))
    with pytest.raises(VisionError, match="cut off"):
        Lesson("test", needs=["mnist"])
    monkeypatch.setattr(mnist, "MIRRORS", (mirrors("dead"),))
    assert Lesson("test", needs=["mnist"]).data == "stand-in"
