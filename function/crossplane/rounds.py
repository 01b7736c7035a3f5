"""An XR's state from one reconcile to the next."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from function.common.errors import FunctionError
from function.crossplane.rendered import RENDER_API, Observed, is_rendered
from function.crossplane.rendered import Rendered as Round
from function.objects.kubernetes import meta
from function.objects.redaction import with_string_data_encoded
from function.objects.values import Object, merge_patch, merged

__all__ = ["RENDER_API", "Round", "XrState", "is_rendered"]


@dataclass(frozen=True)
class XrState(Observed):
    foreign: Mapping[str, Object] = field(default_factory=dict)
    """By key, the fields that others have written, which stay unless the pipeline sets them. A status always stays."""

    def edited(self, key: str, patch: Object) -> Self:
        """Return the state once someone else has applied a JSON merge patch to a resource that exists."""
        return replace(
            self,
            composed={**self.composed, key: merge_patch(self.composed[key], patch)},
            foreign={**self.foreign, key: merge_patch(self.foreign.get(key), patch)},
        )

    def reporting(self, key: str, status: Object | None) -> Self:
        """Return the state once a resource's status has been replaced, or with None removed."""
        rest = {name: value for name, value in self.composed[key].items() if name != "status"}
        return replace(self, composed={**self.composed, key: rest if status is None else rest | {"status": status}})

    def after(self, round_: Round, pending: Collection[str] = ()) -> Self:
        """Return the state once Crossplane has applied the round's resources, deleted the rest, and set the status.

        The `pending` ones are not created yet, as when the API server refuses them at first.
        """
        staying = round_.resources.keys() - round_.abandoned.keys()
        foreign = {key: fields for key, fields in self.foreign.items() if key in staying}
        composed = {}
        for key, resource in round_.resources.items():
            if key in pending and key not in self.composed:
                continue
            applied = {name: value for name, value in resource.items() if name != "status"}
            with suppress(FunctionError):  # A malformed Secret is for the validator to report.
                applied = with_string_data_encoded(applied)
            before = self.composed.get(key, {}) if key in staying else {}
            status = {name: value for name, value in before.items() if name == "status"}
            composed[key] = merged(foreign.get(key, {}), applied) | status
        return replace(self, xr=self.xr | {"status": round_.xr["status"]}, composed=composed, foreign=foreign)

    def written_over(self, old: Self) -> Self:
        """Return the state with a new `resourceVersion` on each object that had one and has changed."""
        state = self
        for key in self.composed.keys() & old.composed.keys():
            if patch := _next_version(old.composed[key], self.composed[key]):
                state = state.edited(key, patch)
        patch = _next_version(old.xr, self.xr)
        return replace(state, xr=merge_patch(self.xr, patch)) if patch else state


def _next_version(old: Object, new: Object) -> Object:
    version = meta(old, "resourceVersion")
    return {"metadata": {"resourceVersion": str(int(version) + 1)}} if version.isdecimal() and new != old else {}
