"""Writing the one file that is the documentation site."""

from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from html import escape
from itertools import chain
from pathlib import Path
from string import Template

import msgspec
from msgspec.structs import replace

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.files.text import write_atomically
from tui_transform.engine.core.nodes import Buildable, DataTest, Node, UnitTest
from tui_transform.engine.core.reports.project_info import ProjectInfo
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.workspace.runs import Runs
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.site.checks import last_result
from tui_transform.site.content import Entry, descriptions, entries
from tui_transform.site.images import copy_assets, embedded_images
from tui_transform.site.prose import image_sources, trees

MAX_TRACED_MODELS = 500  # tracing columns takes up to 4 ms a model

_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("frame", "page")
_SCRIPTS = (
    *("dom", "project", "code", "prose", "layout", "folding", "camera", "graph"),
    *("lineage_page", "tests", "node_page", "home_page", "contents", "search", "app"),
)


def write_site(workspace: Workspace, request: RunRequest, static: bool = False) -> Path:
    """After the `generate` run, whose catalog.json it reads. `static` adds a copy under dbt's other name."""
    project = workspace.loaded.info
    folder = project.target_path
    try:
        page = _page(project.name, _content(workspace, project, request))
        for name in ("index.html", "static_index.html")[: 1 + static]:
            write_atomically(folder / name, page)
        copy_assets(project)
    except OSError as error:
        raise TransformError(
            f"The site cannot be written to {folder}: {error.strerror or error}.", ErrorKind.RUNTIME
        ) from None
    return folder / "index.html"


def _content(workspace: Workspace, project: ProjectInfo, request: RunRequest) -> bytes:
    loaded = workspace.loaded
    manifest = loaded.manifest
    looked_for = () if request.empty_catalog else loaded.select(replace(request, command=Command.LIST))
    built = [key for key, node in manifest.nodes.items() if _has_results(node)]
    recorded = Runs(project.root).last_results(built, project.target_name)
    results = {key: last_result(run.started_at, result) for key, (run, result) in recorded.items()}
    nodes = entries(manifest, workspace.catalog(), set(looked_for), results)
    _inherit_descriptions(workspace, nodes)
    block = manifest.docs.get(f"doc.{project.name}.__overview__")
    overview = block.block_contents if block else ""
    prose = trees(dict.fromkeys([overview, *descriptions(nodes)]))
    content = {
        "name": project.name,
        "generated_at": datetime.now(UTC),
        "overview": overview,
        "images": embedded_images(project, chain.from_iterable(map(image_sources, prose.values()))),
        "prose": list(prose.items()),
        "nodes": nodes,
    }
    return msgspec.json.encode(content, enc_hook=str)


def _has_results(node: Node) -> bool:
    return isinstance(node, DataTest | UnitTest) or (isinstance(node, Buildable) and node.has_table)


def _inherit_descriptions(workspace: Workspace, nodes: list[Entry]) -> None:
    """An undocumented column that is a copy of a documented one shows that one's description."""
    models = [node for node in nodes if node.kind in ("model", "snapshot")]
    if len(models) > MAX_TRACED_MODELS or not any(c.description for node in nodes for c in node.columns):
        return
    for model in models:
        for column in model.columns:
            if not column.description and (inherited := workspace.column_description(model.id, column.name)):
                column.description = inherited
                column.inherited = True


def _page(title: str, content: bytes) -> bytes:
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # The browser runs this script and no other, and fetches nothing.
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    frame = (Template(part) for part in _asset("page.html").split("$content"))
    head, tail = (
        part.substitute(title=escape(title), policy=policy, style=style, script=script) for part in frame
    )
    # Without "<", no text can end the element that holds the data.
    return b"".join([head.encode(), content.replace(b"<", b"\\u003c"), tail.encode()])


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
