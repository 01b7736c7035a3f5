"""A render as a picture: each XR's tree with its readiness, and the origin of each field."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from function.common import yamlio
from function.environment.scenario import Scenario, XrPath
from function.explanation import readiness
from function.explanation.absences import why_absent
from function.explanation.answers import Field, TreeNode
from function.explanation.explainer import Explained, Explainer
from function.objects.fieldpath import FieldPath
from function.objects.kubernetes import content
from function.objects.redaction import Masked, masked
from function.objects.values import Object, merged
from function.reports.html import rows
from function.reports.html.nodes import Node, NodeGroup, Picture, Row
from function.reports.html.page import as_html
from function.simulator.diagnostics import Diagnostic
from function.workspace import diagnostics


@dataclass
class Page:
    """Gathers the XRs of one render."""

    file: Path
    groups: defaultdict[tuple[str, Any], list[Node]] = field(default_factory=lambda: defaultdict(list))

    def add(self, scenario: Scenario, written: Object | None, *, settled: bool) -> None:
        problems = [
            found
            for each in scenario.latest.values()
            for found in (*diagnostics.warning_events(each), *scenario.diagnostics(each))
            if found.severity != "note" and found.code != "deleted"
        ]
        explainer, pipeline = Explainer(scenario.simulation, written), scenario.latest[()].pipeline
        xr = _NodeBuilder(explainer, problems).root()
        if settled and not scenario.simulation.trace.converged:
            xr = replace(xr, notes=["the resources never stop changing, so this is only the last reconcile", *xr.notes])
        title = f"{xr.kind} [{pipeline.name}]" if pipeline and not scenario.simulation.operation else xr.kind
        self.groups[title, _shape(xr, scenario.latest[()].ref.name)].append(xr)

    def write(self, warnings: Sequence[str]) -> None:
        groups = [NodeGroup(title, members) for (title, _), members in self.groups.items()]
        xrs = [xr for each in groups for xr in each.members]
        ready = sum(each.state == "ready" for each in xrs)
        summary = f"{ready} of {len(xrs)} XRs are ready."
        if len(xrs) == 1:
            state = {"ready": "is ready", "applied": "succeeds", "fail": "fails"}.get(xrs[0].state, "is not ready")
            summary = f"{xrs[0].kind} {xrs[0].name} {state}."
        yamlio.write_text(self.file, as_html(Picture("render", summary, groups, warnings)))


def _shape(node: Node, xr_name: str) -> tuple[Any, ...]:
    """Return what XRs of one group have in common. A key is often made of its XR's name."""
    key = node.key.replace(xr_name, "", 1)
    return key, node.kind, node.state, *sorted(_shape(each, xr_name) for each in node.children)


class _NodeBuilder:
    def __init__(self, explainer: Explainer, problems: Iterable[Diagnostic]) -> None:
        self._explainer, self._tree = explainer, readiness.tree(explainer)
        self._cause = readiness.root_cause(self._tree)
        self._problems: defaultdict[XrPath, list[Diagnostic]] = defaultdict(list)
        for each in problems:
            self._problems[(*each.xr_path, *filter(None, [each.key]))].append(each)
        self._secret: dict[tuple[XrPath, FieldPath], tuple[Any, Field | None]] = {}
        """How to show the fields of each XR that a secret is made from."""

    def root(self) -> Node:
        return self._node(self._tree)

    def _explained(self, xr_path: XrPath) -> Explained:
        return self._explainer.of(self._explainer.latest[xr_path])

    def _node(self, resource: TreeNode) -> Node:
        children = list(map(self._node, resource.children))  # First, as they tell which fields of an XR are secret.
        keys, own = resource.keys, self._explainer.latest.get(resource.keys)
        explained, seen = self._explained(keys[:-1]), list[Field]()
        found = [*(self._resource(explained, keys, seen) if keys else ()), *(self._xr(keys) if own else ())]
        self._note_secrets(seen)
        is_absent = resource.state in ("deleting", "waiting")
        why = rows.as_page_data(why_absent(explained, keys[-1])) if is_absent else {}
        problems = self._problems[keys]
        more = [self._explained(each.xr_path).scrub(diagnostics.describe(each)) for each in problems]
        notes = [resource.reason, "" if any(resource.message in each for each in more) else resource.message, *more]
        is_refused = any(each.code in ("refused", "misplaced") for each in problems) and resource.state != "deleting"
        state = "applied" if self._explainer.simulation.operation else resource.state
        return Node(
            keys[-1] if keys else "",
            resource.ref.kind,
            resource.ref.full_name if resource.ref.name else "",
            "fail" if own and own.failure else "refused" if is_refused else state,
            notes=list(filter(None, notes)),
            why=why or {"line": rows.as_page_data(resource.line)},
            rows=found,
            depends_on=resource.depends_on,
            reads=rows.siblings_read(seen),
            is_cause=resource is self._cause,
            children=children,
        )

    def _resource(self, explained: Explained, keys: XrPath, seen: list[Field]) -> Iterable[Row]:
        rendered, key = explained.reconcile.rendered, keys[-1]
        if rendered and key in rendered.deleted:
            return rows.of_value(masked(content(rendered.deleted[key])), rows.unexplained(explained))
        return rows.of_value(masked(explained.resource(key)), self._hiding(keys, rows.explaining(explained, key, seen)))

    def _xr(self, keys: XrPath) -> Iterable[Row]:
        """Return an XR's own rows. Of a nested XR only the status is its own doing."""
        explained = self._explained(keys)
        rendered, observed = explained.reconcile.rendered, explained.reconcile.observed
        xr = merged(rendered.given, rendered.xr) if rendered else observed.xr if observed else {}
        shown = masked(({} if keys else content(xr)) | ({"status": xr["status"]} if xr.get("status") else {}))
        return rows.of_value(shown, self._hiding(keys, rows.explaining(explained, None, []))) if shown else ()

    def _hiding(self, xr_path: XrPath, leaf: rows.Leaf) -> rows.Leaf:
        def hidden(path: FieldPath, value: Any) -> tuple[Any, Field | None]:
            above = (self._secret.get((xr_path, path[:depth])) for depth in range(len(path), 1, -1))
            return next(filter(None, above), None) or leaf(path, value)

        return hidden

    def _note_secrets(self, fields: Iterable[Field]) -> None:
        for found in fields:
            for given in (each for write in found.writes for each in write.inputs if isinstance(each.value, Masked)):
                if given.kind == "xr" and given.path[:1] == ("spec",):
                    self._secret[found.xr_path, given.path] = given.value, given.origin
                self._note_secrets(filter(None, [given.origin]))
