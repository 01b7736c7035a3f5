"""The calls that Crossplane makes to one step, until the step's requirements stop changing.

Only the last answer counts, but a fatal result ends the calls. So a check that rests on a missing or stale answer must
wait, and whatever waits must be sure of another call. Answers can be stale from the first call on: Crossplane 2.4 seeds
it by the selectors of the last reconcile, and stops there if the new ones find the same.

A step gets its own context back. While another call is certain, a note in it says what was asked for.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, MutableMapping
from functools import cached_property
from hashlib import sha256
from typing import Any

from pydantic import Field

from function.call.input import CALLS, OWN_PREFIX
from function.common.input_models import Model, validate
from function.compose.instructions import EXTRA, RESOURCES, SCHEMAS, Requirement, Requirements
from function.objects.kubernetes import Ref, labels, meta
from function.objects.values import Object, text_at

_MOST_CALLS = 6  # Crossplane's MaxRequirementsIterations, and the first call.
# Asked for only to make the requirements differ. Schemas are never seeded, and an unknown kind is no error.
_AGAIN = f"{OWN_PREFIX}call-again"
_NO_KIND = Requirement.of("krm.kcl.dev/v1alpha1", "KCLInput")


class _Note(Model):
    count: int = 0
    """The calls so far."""
    asked: str = ""
    """A digest of the program's requirements."""
    own: Requirements = Field(default_factory=dict)
    lists: dict[str, list[str]] = Field(default_factory=dict)
    """The context's lists of keys as the earlier steps left them, where this step changed them."""


class Calls:
    def __init__(
        self, context: Mapping[str, Any], answers: Mapping[str, Mapping[str, Any]], asked: Requirements, *, seeded: bool
    ) -> None:
        """`answers` are by kind of instruction and then by name. A kind that is never answered is left out."""
        self._context = context
        self._note = validate(_Note, context[CALLS], f"the context's {CALLS}") if CALLS in context else None
        self._answers = answers
        self._asked = asked
        self._seeded = seeded
        self._waited = False
        self._lists: dict[str, list[str]] = dict(self._note.lists) if self._note else {}
        self.own: defaultdict[str, dict[str, Requirement]] = defaultdict(dict)
        """The function's own requirements."""

    def wait(self) -> bool:
        """Whether the program may have lacked an answer. If so, Crossplane will discard this call's and call again."""
        self._waited |= self._provisional
        return self._provisional

    def ask(self, kind: str, name: str, requirement: Requirement) -> Any:
        """Add a requirement of the function's own, and return its answer if there is one yet."""
        if kind not in self._answers:
            return None
        name = OWN_PREFIX + name
        self.own[kind][name] = requirement
        return self._answers[kind].get(name)

    def find(self, ref: Ref, labels: Mapping[str, str] = {}) -> list[Object] | None:
        """Look resources up in the cluster, by name or by labels. None means that there is no answer yet."""
        wanted = Requirement.of(ref.api_version, ref.kind, name=ref.name, namespace=ref.namespace, match_labels=labels)
        # An answer that was seeded for another selector has another name. Crossplane 1 knows only the older field.
        name = f"{wanted.kind}/{wanted.name or 'labelled'}/{_digest(wanted.model_dump())[:8]}"
        found: list[Object] | None = self.ask(RESOURCES if self._seeded else EXTRA, name, wanted)
        return found

    def will_answer(self, kind: str, name: str) -> bool:
        """Whether an unanswered requirement of the function's own gets its answer in another call."""
        asked_in_vain = self._note and OWN_PREFIX + name in self._note.own.get(kind, ())
        return kind in self._answers and not asked_in_vain and not self._is_last

    def listed(self, name: str) -> set[str]:
        """Return the keys that earlier steps listed in the context."""
        keys = self._lists.get(name, self._context.get(name))
        return {key for key in keys if isinstance(key, str)} if isinstance(keys, list) else set()

    def finish(self, context: MutableMapping[str, Any], lists: Mapping[str, set[str]]) -> None:
        """Write the lists to the context, settle `own`, and leave a note if another call is certain."""
        for name, keys in lists.items():
            if keys != (earlier := self.listed(name)):
                self._lists[name] = sorted(earlier)
                self.wait()  # Another call must not take them for an earlier step's.
            if keys:
                context[name] = sorted(keys)
            elif name in context:
                del context[name]
        if self._settle_own():
            count = self._note.count + 1 if self._note else 1
            note = _Note(count=count, asked=self._asked_digest, own=dict(self.own), lists=self._lists)
            context[CALLS] = note.model_dump(by_alias=True, exclude_defaults=True)
        elif CALLS in context:
            del context[CALLS]

    def _settle_own(self) -> bool:
        """Fix the function's own requirements for this call, and return whether Crossplane is certain to call again."""
        if not self._note:
            names = [(kind, name) for kind, name in _names(self._asked) + _names(self.own) if kind in self._answers]
            answered = all(name in self._answers[kind] for kind, name in names)
            if self._waited and answered:
                self.own[SCHEMAS][_AGAIN] = _NO_KIND
            return self._waited or any(name not in self._answers[kind] for kind, name in _names(self.own))
        if self._is_last:
            self.own = defaultdict(dict, self._note.own)
        elif _AGAIN in self._note.own.get(SCHEMAS, ()):
            self.own[SCHEMAS][_AGAIN] = _NO_KIND
        return self._provisional or self.own != self._note.own

    @property
    def _is_last(self) -> bool:
        return self._note is not None and self._note.count + 1 >= _MOST_CALLS

    @cached_property
    def _asked_digest(self) -> str:
        asked = [(kind, name, self._asked[kind][name].model_dump()) for kind, name in _names(self._asked)]
        return _digest(asked)

    @cached_property
    def _provisional(self) -> bool:
        if self._note:
            return self._note.asked != self._asked_digest
        return not all(self._is_answered(kind, name) for kind, name in _names(self._asked) if kind in self._answers)

    def _is_answered(self, kind: str, name: str) -> bool:
        if name not in self._answers[kind]:
            return False
        if kind not in (EXTRA, RESOURCES):
            return True
        wanted, found = self._asked[kind][name], self._answers[kind][name]
        # Nothing, or what labels select, may also be all that an earlier selector found.
        proven = bool(wanted.name and found)
        return (proven or not self._seeded) and not any(_contradicts(each, wanted) for each in found)


def _digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _names(requirements: Requirements) -> list[tuple[str, str]]:
    return sorted((kind, name) for kind, by_name in requirements.items() for name in by_name)


def _contradicts(found: Object, wanted: Requirement) -> bool:
    pairs = [(text_at(found, "apiVersion"), wanted.api_version), (text_at(found, "kind"), wanted.kind)]
    pairs += [(meta(found, "name"), wanted.name), (meta(found, "namespace"), wanted.namespace)]
    unlabelled = not wanted.name and not wanted.match_labels.items() <= labels(found).items()
    return unlabelled or any(has and wants and has != wants for has, wants in pairs)
