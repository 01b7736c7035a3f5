"""What one pipeline step knows and what it answers.

Converting from protobuf is most of a call's cost, so what the request holds arrives as lazy mappings, and a `Draft`
records which of their entries changed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from function.common.checkpoints import checkpoint
from function.compose.aliases import Aliases
from function.compose.calls import Calls
from function.compose.instructions import Instructions
from function.like.quirks import Quirks
from function.objects.values import Object

V = TypeVar("V")


class Draft(MutableMapping[str, V]):
    """Changes on top of what earlier steps left. Keys come sorted, so that messages do not vary."""

    def __init__(self, earlier: Mapping[str, V]) -> None:
        self._earlier = earlier
        self.written: dict[str, V] = {}
        self.removed: set[str] = set()

    def edit(self, key: str) -> V:
        """Return the value in order to change it in place."""
        return self.written.setdefault(key, self[key])

    def __contains__(self, key: object) -> bool:
        return key in self.written or (key in self._earlier and key not in self.removed)

    def __getitem__(self, key: str) -> V:
        checkpoint()  # Nearly every loop of a step comes by here.
        if key in self.removed:
            raise KeyError(key)
        return self.written[key] if key in self.written else self._earlier[key]

    def __setitem__(self, key: str, value: V) -> None:
        self.written[key] = value
        self.removed.discard(key)

    def __delitem__(self, key: str) -> None:
        self.written.pop(key, None)
        if key in self._earlier:
            self.removed.add(key)

    def __iter__(self) -> Iterator[str]:
        checkpoint()
        return iter(sorted({*self._earlier, *self.written} - self.removed))

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass
class State:
    """Keys are the program's, until `moves.restore_keys`."""

    xr_type: Object
    """The observed XR's `apiVersion` and `kind`. Empty in an Operation, which has no XR."""
    read_xr: Callable[[], Object]
    read_unmet_condition: Callable[[str], Object | None]
    """Reads one of the observed XR's conditions by its type, unless it is True."""
    read_secrets: Callable[[], list[Object]]
    """Reads the request's Secrets, connection details and credentials, all as Secrets."""
    observed: Mapping[str, Object]
    observed_types: Mapping[str, tuple[str, str]]
    """Their `apiVersion` and `kind`, which are cheap to read."""
    aliases: Aliases
    desired: Draft[Object]
    ready: Draft[bool | None]
    """Desired readiness by key. None is unspecified."""
    xr: Draft[Any]
    """The top-level fields of the desired XR."""
    xr_ready: bool | None
    context: Draft[Any]
    earlier_with: Callable[[str], Iterable[str]]
    """Finds the keys of the request's desired resources that have an annotation, without converting them."""
    observed_with: Callable[[str], Iterable[str]]
    """The same for the observed resources."""
    earlier_annotation: Callable[[str, str], str | None]
    """Reads an annotation of a desired resource as the earlier steps left it, by key and name."""
    calls: Calls
    quirks: Quirks
    """The function-kcl release to answer as."""
    instructions: Instructions

    annotations: defaultdict[str, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))
    """What was taken off this step's bases and items: by annotation and then by key, the values in order."""
    placed: list[str] = field(default_factory=list)
    """The keys of the whole resources that this step made, as against those that it patched."""
    stated_keys: dict[str, str] = field(default_factory=dict)
    """For a resource that stays under its name, the key that its item asks for."""
    held: set[str] = field(default_factory=set)
    """The keys that this step or an earlier one holds back."""
    withheld: dict[str, Object] = field(default_factory=dict)
    """The resources that this step holds back."""
    replacing: set[str] = field(default_factory=set)
    """The keys whose resources this step or an earlier one is replacing."""
    successors: dict[str, str] = field(default_factory=dict)
    """Crossplane's keys for the replacements that this step creates beside the old resource."""
    newcomers: dict[str, Object] = field(default_factory=dict)
    """What will replace an observed resource, now or once that is gone."""
    retained: set[str] = field(default_factory=set)
    """The keys that are desired only to put off their deletion."""
    orphans: set[str] = field(default_factory=set)
    """The desired keys whose external resources are to outlive them."""
    leaving: set[str] = field(default_factory=set)
    """The keys that this step or an earlier one is orphaning or handing over. They may be desired for a while yet."""
    waits: dict[str, str] = field(default_factory=dict)
    """What each adoption or handover waits for."""

    @cached_property
    def observed_xr(self) -> Object:
        return self.read_xr()

    def live_key(self, key: str) -> str:
        """Return Crossplane's key for an observed resource."""
        return self.aliases.observed.get(key, key)

    def hold(self, key: str) -> None:
        self.withheld[key] = self.desired.pop(key)
        self.held.add(key)

    def may_come_later(self, key: str) -> bool:
        """Whether a key that is not desired is merely early, rather than a mistake."""
        return key in self.held or key in self.leaving or self.calls.wait()
