"""An XR may require an object that the edit changes elsewhere: in a document, or as a resource of another XR."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from function.crossplane.world import Kinds, Overlay, Selector, Store
from function.objects.kubernetes import Ref
from function.objects.values import Object, dig, text_at

_REQUIRES = re.compile("required-?resources|extra-?resources", re.IGNORECASE)


class SharedWrite(NamedTuple):
    root: Ref
    """The outermost XR of the simulation that made it."""
    old: Object | None
    new: Object | None


def named_kinds(steps: object) -> set[str]:
    """Return the kinds that steps may require, as far as their text tells: any that a step with requirements names."""
    kinds = set()
    for text in map(json.dumps, steps if isinstance(steps, list) else ()):
        if _REQUIRES.search(text):
            kinds.update(re.findall(r"(?<![A-Za-z])[A-Z]\w*", text))
        if "environmentconfigs.fn.crossplane.io" in text:
            kinds.add("EnvironmentConfig")
    return kinds


def is_inline(steps: object) -> bool:
    """Whether the text of the steps holds their programs."""

    def holds_program(step: Object) -> bool:
        if text_at(step, "input", "kind") in ("KCLInput", "KCLRun"):
            return "=" in (source := text_at(step, "input", "spec", "source")) and not re.match(r"\S+$", source)
        return dig(step, "input") is not None or "auto-ready" in text_at(step, "functionRef", "name")

    return isinstance(steps, list) and all(map(holds_program, steps))


@dataclass(frozen=True)
class SharedWrites:
    """What the simulations of all XRs have written that some pipeline may read."""

    by_ref: Mapping[Ref, SharedWrite]
    kinds: Kinds

    @cached_property
    def kind_names(self) -> set[str]:
        return {ref.kind for ref in self.by_ref}

    def concern(self, selector: Selector, root: Ref) -> bool:
        """Whether a selector matches, before or after, an object that another simulation has written."""
        found = (each for store in self._stores for each in store.select(selector))
        return any(self.is_foreign(Ref.of(each), root) for each in found)

    def is_foreign(self, ref: Ref, root: Ref) -> bool:
        return ref in self.by_ref and self.by_ref[ref].root != root

    def matching(self, selector: Selector) -> Sequence[Object]:
        return self._stores[1].select(selector)

    @cached_property
    def _stores(self) -> tuple[Store, Store]:
        old, new = ([each.old for each in self.by_ref.values()], [each.new for each in self.by_ref.values()])
        return Store(filter(None, old), self.kinds), Store(filter(None, new), self.kinds)


@dataclass
class AfterWrites(Overlay):
    """A world, once the other XRs have been reconciled."""

    writes: SharedWrites
    root: Ref

    def select(self, selector: Selector) -> Sequence[Object]:
        written = [each for each in self.writes.matching(selector) if self.writes.is_foreign(Ref.of(each), self.root)]
        if written and selector.name is not None:
            return written
        rest = (each for each in self.world.select(selector) if not self.writes.is_foreign(Ref.of(each), self.root))
        return [*written, *rest]
