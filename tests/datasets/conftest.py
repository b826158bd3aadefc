import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers.datasets import cifar10, download, mnist, published


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        _, kind, name = self.path.split("/")
        content = self.server.files.get(name, b"")
        self.server.asked.append(name)
        if kind == "slow":  # long enough for a second process to want the same file
            time.sleep(2)
            kind = "good"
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
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(mnist, "MIRRORS", ())
    monkeypatch.setattr(cifar10, "SOURCES", {})
    monkeypatch.setattr(published, "VOC_MIRRORS", ())
    monkeypatch.setattr(published, "YOLO11N_SOURCES", {})
    monkeypatch.setattr(published, "BCCD_SOURCES", {})
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server, socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def address(kind):
            port = dead.getsockname()[1] if kind == "dead" else server.server_port
            return f"http://127.0.0.1:{port}/{kind}/"

        address.asked = server.asked = []
        address.files = server.files = {}
        yield address
        server.shutdown()
