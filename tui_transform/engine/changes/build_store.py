"""What was built on one target, and what was known of the warehouse then.

Time is a counter. Every entry is checked against the warehouse before it is believed, so a store
that is old, lost or replaced by another run's costs builds and nothing else.
"""

import zlib
from contextlib import suppress
from errno import EPERM
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct, field

from tui_transform import __version__
from tui_transform.engine.adapters.evidence import Key
from tui_transform.engine.core.events import Status
from tui_transform.engine.core.files.text import state_home, write_atomically
from tui_transform.engine.project.project import Project

UNFINISHED = "its last build did not finish"

_FORMAT = 1


class Fact(Struct, array_like=True, gc=False):
    """One side of a relation or a function."""

    value: str | None = None  # a digest; None if it was not taken
    changed_at: int = 0  # the latest time at which it may have become what it is
    checked_at: int = 0


class Rows(Fact, array_like=True, gc=False):
    token: str | None = None
    order: str | None = None
    removals: int | None = None


class Observed(Struct, array_like=True, gc=False):
    touched_at: int = 0  # when a run last built it
    form: Fact = field(default_factory=Fact)
    attachments: Fact = field(default_factory=Fact)
    rows: Rows = field(default_factory=Rows)


class Inputs(Struct, array_like=True, gc=False):
    """What some SQL uses directly."""

    required: list[list[Key]] = []  # for each name, all that it may mean; one of them must exist
    optional: list[Key] = []
    doubt: str = ""


class Fingerprint(Struct, array_like=True, gc=False):
    """Digests of all that decides a node's build, other than the data."""

    file: str
    config: str
    setup: str  # flags, dispatch, and the macros that replace built-in ones
    hooks: str = ""
    text: str = ""  # the rendered SQL, or a seed's file
    code: str = ""  # the same without comments and layout
    settings: str = ""


class Outcome(Struct, array_like=True, gc=False):
    status: Status
    failures: int | None
    message: str | None


class Build(Struct, array_like=True, gc=False):
    fingerprint: Fingerprint
    relation: Key | None
    is_view: bool  # so the rows of its inputs are nothing to it
    accumulates: bool
    rendered_at: int  # when its code was last found to be this
    started_at: int = 0
    finished_at: int = 0
    seconds: float = 0.0
    outcome: Outcome | None = None  # of a test that did not pass
    spoiled: str = ""  # why it cannot be reused, whatever is the same
    repeatable: bool = True  # false if it may add rows again, even from the same query
    changed_nothing: bool = False  # known only where it matters
    disturbs: bool = False  # it may have changed other relations
    inputs: Inputs | None = None  # plain builds leave them to be traced later
    witnessed: bool = False  # the store has facts of all that it read and wrote, as they were then
    verified_at: int = 0  # when it was last found up to date

    @property
    def unfinished(self) -> str | None:
        return self.spoiled if self.spoiled == UNFINISHED else None


class BuildStore(Struct):
    version: str = ""
    clock: int = 1
    seal: str | None = None
    doubted_at: int = 1  # the latest time at which anything may have changed unseen
    written_at: int = 1  # the latest of that and every `touched_at`
    builds: dict[str, Build] = {}
    observed: dict[Key, Observed] = {}
    definitions: dict[str, Fact] = {}  # of macros and vars, to say which one changed


def digest(content: str | bytes) -> str:
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return blake2b(data, digest_size=12).hexdigest()


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def store_path(project: Project) -> Path:
    """Not under target/, which gets copied and committed."""
    place = [str(project.root.resolve()), *project.destination.values()]
    return state_home() / "builds" / f"{digest(repr(place))}.msgpack"


def load_store(project: Project) -> BuildStore:
    """Another release may build differently, so its store counts as none."""
    version = f"{_FORMAT} {__version__}"
    with suppress(OSError, ValueError, msgspec.DecodeError):
        checksum, _, content = store_path(project).read_bytes().partition(b"\n")
        if checksum == _checksum(content):
            store = msgspec.msgpack.decode(content, type=BuildStore)
            if store.version == version:
                return store
    return BuildStore(version)


def _holds_a_secret(project: Project, store: BuildStore) -> bool:
    """The store names each relation in full. Its digests are left out, since a short secret may match one."""
    if not project.secrets:
        return False
    texts = [(build.relation, build.inputs, build.outcome, build.spoiled) for build in store.builds.values()]
    names = msgspec.json.encode([list(store.observed), texts]).decode()
    return project.profile.secret_location or project.secrets.mask(names) != names


def save_store(project: Project, store: BuildStore) -> None:
    if _holds_a_secret(project, store):
        raise PermissionError(EPERM, "the name of a relation holds a secret")
    content = msgspec.msgpack.encode(store)
    path = store_path(project)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, [_checksum(content), b"\n", content], is_derived=True)
