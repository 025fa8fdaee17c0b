"""The usual save: the code of some models has changed, and nothing that another step could see."""

from msgspec.structs import replace

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import AnyNode, DependsOn, Model
from tui_transform.engine.parse.cache.sources import Sources
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.definitions import Definitions
from tui_transform.engine.parse.steps import Steps
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.templating.meter import on_trial


def amend(state: ParseState, files: dict[str, SourceFile], sources: Sources) -> Steps | None:
    """The last parse with only those models replaced. None if it must be replayed, step by step."""
    earlier = state.steps.earlier
    record = state.steps.record
    paths = state.steps.changed
    before = record.steps.get("model", {})
    if earlier.problems or not paths <= before.keys():
        return None
    described_in = {record.matches[path][0] for path in paths if path in record.matches}
    trial = state.apart(earlier)
    with on_trial():
        Definitions(trial, [files[path] for path in paths | described_in], sources.read).read_again(record)
    after = trial.steps.ledger.steps["model"]
    nodes = {key: _linked(node, trial.manifest, earlier) for key, node in trial.manifest.nodes.items()}
    if (
        not len(paths) == len(after) == len(nodes)
        or None in nodes.values()
        or any(replace(step, reads=before[path].reads) != before[path] for path, step in after.items())
        or record.has_read(frozenset({*paths, *nodes}))
    ):
        return None
    steps = Steps(replace(earlier, nodes=earlier.nodes | nodes), earlier, record, set(nodes))
    naming = record.naming | trial.steps.ledger.naming
    steps.ledger = replace(record, steps=record.steps | {"model": before | after}, naming=naming)
    return steps


def _linked(new: AnyNode, trial: Manifest, earlier: Manifest) -> Model | None:
    """With what later steps gave the model before, if they would do so again."""
    old = earlier.nodes.get(new.unique_id)
    if not (type(new) is Model and type(old) is Model and trial.code_start(new) == earlier.code_start(old)):
        return None
    new = replace(new, depends_on=DependsOn(new.depends_on.macros, old.parents), primary_key=old.primary_key)
    with_old_code = replace(new, raw_code=old.raw_code, checksum=old.checksum, depends_on=old.depends_on)
    return new if with_old_code == old and repr(new.refs) == repr(old.refs) else None  # v=1 is not v=1.0
