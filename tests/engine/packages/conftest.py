"""A project to install into, a hub on the loopback interface, and local git repositories."""

import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import jinja2
import pytest
import yaml

from tests.support import git_in
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.packages import downloads
from tui_transform.engine.packages.install import install_packages


def render(value):
    if isinstance(value, dict):
        return {key: render(item) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item) for item in value]
    return jinja2.Template(value).render(env_var=os.environ.get) if isinstance(value, str) else value


def package_files(name, mark="", needs=()):
    files = {"dbt_project.yml": f"name: {name}\n", "macros/mark.sql": mark}
    return files | ({"packages.yml": yaml.safe_dump({"packages": list(needs)})} if needs else {})


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Consumer:
    def __init__(self, root):
        self.root = root
        self.folder = root / "dbt_packages"
        self.messages = []
        write_files(root, {"dbt_project.yml": "name: shop\n"})

    def wants(self, *entries):
        self.write("packages.yml", yaml.safe_dump({"packages": list(entries)}))

    def write(self, name, text):
        write_files(self.root, {name: text})

    def read(self, name):
        return (self.root / name).read_text()

    def local(self, path, name, mark="", needs=()):
        write_files(self.root / path, package_files(name, mark, needs))
        return {"local": path}

    def deps(self, **options):
        install_packages(self.root, self.folder, render, self.messages.append, **options)

    def failure(self, **options):
        """The message of a `deps` that must fail and must leave every file as it was."""
        before = self.files()
        with pytest.raises(TransformError) as caught:
            self.deps(**options)
        assert self.files() == before
        return str(caught.value)

    def files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    @property
    def installed(self):
        return {path.name: (path / "macros/mark.sql").read_text() for path in self.folder.iterdir()}

    @property
    def lock(self):
        return yaml.safe_load(self.read("package-lock.yml"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        path = self.path.partition("?")[0]
        hub.requests.append((self.path, self.headers["Authorization"]))
        body = hub.pages.get(path, b"")
        if path in hub.moved:
            self.send_response(302)
            self.send_header("Location", hub.moved[path])
        else:
            self.send_response(hub.outages.pop() if hub.outages else 200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class LoopbackHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.pages = {}
        self.moved = {}
        self.listings = {}
        self.requests = []
        self.outages = []

    def tarball(self, name, mark="", needs=(), extra=()):
        """Serves a package, followed by the `extra` members, and returns its URL."""
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for path, text in package_files(name, mark, needs).items():
                member = tarfile.TarInfo(f"top/{path}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
            for member in extra:
                archive.addfile(member)
        self.pages[f"/{name}-{mark}.tar.gz"] = content.getvalue()
        return f"http://{self.host}/{name}-{mark}.tar.gz"

    def publish(self, name, *versions, needs=(), **details):
        listing = self.listings.setdefault(name, {"name": name, "namespace": "acme", "versions": {}})
        for version in versions:
            download = {"tarball": self.tarball(name, version, needs)}
            listing["versions"][version] = {"name": name, "packages": needs, "downloads": download, **details}
        self.pages[f"/api/v1/acme/{name}.json"] = json.dumps(listing).encode()


class Repository:
    def __init__(self, folder):
        self.folder = folder
        self.url = folder.as_uri()
        folder.mkdir()
        self.git("init", "--initial-branch=trunk")

    def git(self, *arguments):
        return git_in(self.folder, *arguments)

    def commit(self, name, mark, needs=(), under="."):
        write_files(self.folder / under, package_files(name, mark, needs))
        self.git("add", ".")
        self.git("commit", "--message", mark)
        return self.git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """In every test, so that none can reach the real hub."""
    with LoopbackHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        monkeypatch.setenv("DBT_PACKAGE_HUB_URL", f"http://{server.host}/")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setattr(downloads, "RETRY_DELAYS", (0, 0))
        yield server
        server.shutdown()


@pytest.fixture
def shop(tmp_path):
    return Consumer(tmp_path / "shop")


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")
