"""The short labelled values under a page's description."""

from collections.abc import Iterator

from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Exposure, Function, Model, Node, Source
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.reports.catalog import CatalogTable

Facts = Iterator[tuple[str, object]]


def facts_of(manifest: Manifest, node: Node, table: CatalogTable | None) -> list[tuple[str, str]]:
    meta = getattr(node, "source_meta", {}) | (getattr(node, "meta", None) or node.config.get("meta") or {})
    owners = [meta.pop(key) for key in list(meta) if str(key).lower() in ("owner", "owners")]
    statistics = table.stats.values() if table else ()
    facts = [
        ("In the warehouse", manifest.plain_relation_name(node)),
        ("Name in the project", node.name if getattr(node, "label_text", None) else None),
        *_ownership(manifest, node, owners),
        ("Owned by role", table and table.metadata.owner),
        *_particulars(node),
        *((stat["label"], stat["value"]) for stat in statistics if stat["include"]),
        *((spaced(key).capitalize(), value) for key, value in meta.items()),
        ("File", manifest.location(node).path),
    ]
    return [(name, _text(value)) for name, value in facts if value not in (None, "", [])]


def spaced(name: object) -> str:
    return str(name).replace("_", " ")


def _ownership(manifest: Manifest, node: Node, owners: list[object]) -> Facts:
    """`owners` are from `meta`, where projects without groups keep them."""
    owner = getattr(node, "owner", None)
    if name := getattr(node, "group", None):
        yield "Group", name
        owner = next((group.owner for group in manifest.groups.values() if group.name == name), None)
    if owner:
        owners = [*owners, *listed(owner.get("name")), *listed(owner.get("email"))]
    yield "Owner", list(filter(None, owners)) or "no owner"


def _particulars(node: Node) -> Facts:
    if isinstance(node, Model):
        yield "Access", node.access if node.access != "protected" else None
        yield "Contract", "enforced" if node.contract.get("enforced") else None
        yield "Latest version", node.latest_version
        yield "Retires on", node.deprecation_date and str(node.deprecation_date)[:10]
    elif isinstance(node, Source):
        yield "Loaded by", node.loader
        for level, label in (("warn_after", "Late after"), ("error_after", "Stale after")):
            if (limit := (node.freshness or {}).get(level)) and limit.get("count") is not None:
                yield label, f"{limit['count']} {limit['period']}{'' if limit['count'] == 1 else 's'}"
    elif isinstance(node, Function):
        yield "Takes", node.signature
        yield "Result", node.returns["description"]
        yield from (("Also takes", form.signature) for form in node.forms[1:])
        yield "Volatility", node.config["volatility"]
    elif isinstance(node, Exposure):
        yield "Link", node.url
        yield "Maturity", node.maturity


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value)
