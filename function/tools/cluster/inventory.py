"""What an owner has applied, listed in a ConfigMap. It is a stored format (docs/reference/formats.md).

An object is listed before it is created and struck off after it is deleted, so a run may be killed at any point.
The list only says where to look: nothing is deleted unless it also bears the owner's mark.
"""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from tenacity import Retrying, retry_if_exception, stop_after_attempt

from function.common.errors import FunctionError
from function.kube.client import Cluster, each
from function.kube.transport import ApiError
from function.objects.kubernetes import Ref
from function.objects.values import Object
from function.tools.cluster.ownership import FIELD_MANAGER, INVENTORY_LABEL, Owner

FORMAT = "1"
_ATTEMPTS = 5


@dataclass(frozen=True)
class _Record:
    refs: tuple[Ref, ...] = ()
    status: Object | None = None

    def data(self) -> dict[str, str]:
        rows = [json.dumps([ref.api_version, ref.kind, ref.namespace, ref.name]) for ref in self.refs]
        return {"objects": "\n".join(rows)} | (
            {"status": json.dumps(self.status, sort_keys=True)} if self.status else {}
        )


class Inventory:
    """Reads and writes the list of what one owner has applied."""

    def __init__(self, cluster: Cluster, owner: Owner) -> None:
        self._cluster = cluster
        self.owner = owner
        self._live: Object | None = None
        self._record = _Record()
        self._load()

    @property
    def refs(self) -> tuple[Ref, ...]:
        """In the order in which they were first applied."""
        return self._record.refs

    @property
    def status(self) -> Object:
        """The status that the last render gave the XR, which Crossplane would keep on the XR itself."""
        return self._record.status or {}

    def objects(self, *, but: Collection[Ref] = ()) -> dict[Ref, Object | None]:
        """Fetch the listed objects. One is None if it is gone or no longer bears the owner's mark."""

        def fetch(ref: Ref) -> Object | None:
            live = self._cluster.get(ref)
            return live if live and self.owner.has_marked(live) else None

        refs = [ref for ref in self.refs if ref not in but]
        return dict(zip(refs, each(fetch, refs), strict=True))

    def add(self, refs: Iterable[Ref], status: Object | None = None) -> None:
        added = {ref: ref for ref in refs}  # As a value, a reference keeps its new version.
        self._change(
            lambda old: _Record(tuple(({ref: ref for ref in old.refs} | added).values()), status or old.status)
        )

    def remove(self, refs: Collection[Ref]) -> None:
        """Strike objects off. The inventory goes with the last of them."""

        def without(old: _Record) -> _Record:
            rest = tuple(ref for ref in old.refs if ref not in refs)
            return replace(old, refs=rest) if rest else _Record()

        self._change(without)

    def _change(self, change: Callable[[_Record], _Record]) -> None:
        is_overtaken = retry_if_exception(lambda error: isinstance(error, ApiError) and error.code in (404, 409))
        retrying = Retrying(
            retry=is_overtaken, stop=stop_after_attempt(_ATTEMPTS), before_sleep=lambda _: self._load(), reraise=True
        )
        try:
            retrying(lambda: self._store(change(self._record)))
        except ApiError as error:
            raise self._error(f"cannot write it: {error}") from None

    def _store(self, record: _Record) -> None:
        if record.data() == self._record.data():
            return
        ref, data = self.owner.inventory, {"format": FORMAT, "owner": self.owner.name, **record.data()}
        if not self._live:
            metadata = {"name": ref.name, "namespace": ref.namespace, "labels": {INVENTORY_LABEL: "true"}}
            config_map = {"apiVersion": ref.api_version, "kind": ref.kind, "metadata": metadata, "data": data}
            self._live = self._cluster.create(config_map, FIELD_MANAGER)
        elif record == _Record():
            self._cluster.delete(self._live, only_unchanged=True)
            self._live = None
        else:
            fields = {"/metadata/resourceVersion": self._live["metadata"]["resourceVersion"], "/data": data}
            self._live = self._cluster.set_fields(ref, fields, FIELD_MANAGER)
        self._record = record

    def _load(self) -> None:
        try:
            self._live = self._cluster.get(self.owner.inventory)
        except ApiError as error:
            raise self._error(f"cannot read it: {error}") from None
        self._record = self._parse(self._live.get("data") or {}) if self._live else _Record()

    def _parse(self, data: dict[str, str]) -> _Record:
        if data.get("format", FORMAT) != FORMAT:
            raise self._error(f"its format {data['format']} needs a newer function-kcl")
        try:
            rows = [map(str, json.loads(row)) for row in data["objects"].splitlines()]
            return _Record(tuple(Ref.to(*row) for row in rows), dict(json.loads(data.get("status", "{}"))))
        except (KeyError, TypeError, ValueError):
            raise self._error("it is damaged; delete it and apply again") from None

    def _error(self, problem: str) -> FunctionError:
        return FunctionError(f"the owner's inventory, {self.owner.inventory}: {problem}")
