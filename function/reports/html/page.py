"""Writes a picture as one page. Its policy lets it run its own script and nothing else, and load nothing."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from function.common.wording import printable
from function.objects.fieldpath import format_path
from function.reports.html import layout
from function.reports.html.nodes import STATES, Node, Picture

_SCRIPTS = ("data.js", "details.js", "graph.js", "main.js")


def as_html(picture: Picture) -> str:
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    groups = sorted(picture.groups, key=lambda group: min(each.rank for each in group.members))
    data = {
        "states": list(STATES.items()),
        "card": [layout.WIDTH, layout.HEIGHT],
        "groups": [{"title": each.title, "members": list(map(_node, each.members))} for each in groups],
    }
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["printable"] = printable
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    template = environment.from_string(_asset("page.html"))
    return template.render(picture=picture, table=_shared(data), style=style, script=script, policy=policy)


def _node(node: Node) -> dict[str, Any]:
    children = sorted(node.children, key=lambda each: (each.rank, not each.is_cause, each.key))
    clusters, undrawn = layout.clusters(children)
    rows = [[each.sign, each.lead, each.text, each.why and format_path(each.path), each.why] for each in node.rows]
    return vars(node) | {"rows": rows, "children": list(map(_node, children)), "clusters": clusters, "undrawn": undrawn}


def _shared(data: Any) -> list[Any]:
    """Return each distinct list, map and text once, parts first, with `[its index]` in its place.

    A thousand XRs have nearly the same rows and explanations.
    """
    table: list[Any] = []
    indexes: dict[Any, tuple[int]] = {}

    def entry(value: Any) -> Any:
        if isinstance(value, str):
            identity = value = str.__str__(value)
        elif isinstance(value, dict):
            value = {name: entry(part) for name, part in value.items()}
            identity = dict, *value.items()  # type: ignore[assignment]
        elif isinstance(value, list | tuple):
            identity = value = tuple(map(entry, value))  # type: ignore[assignment]
        else:
            return value
        if identity not in indexes:
            indexes[identity] = (len(table),)
            table.append(printable(value) if isinstance(value, str) else value)
        return indexes[identity]

    entry(data)
    return table


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
