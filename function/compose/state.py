"""What one pipeline step knows and what it answers.

Converting from protobuf is most of a call's cost, so what the request holds arrives as lazy mappings, and a `Draft`
records which of their entries changed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, MutableMapping
from functools import cached_property, partial
from typing import Any, TypeVar

from crossplane.function.proto.v1 import run_function_pb2 as pb

from function.call.annotations import resource_fault
from function.common.checkpoints import checkpoint
from function.compose import request
from function.compose.aliases import Aliases
from function.compose.calls import Calls
from function.compose.instructions import Instructions
from function.compose.request import Lazy
from function.like.quirks import Quirks
from function.objects.structs import to_python
from function.objects.values import Object

# The context lists keys under these names for later steps.
HELD_BACK, REPLACING, LEAVING = "krm.kcl.dev/held-back", "krm.kcl.dev/replacing", "krm.kcl.dev/leaving"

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


class State:
    """Keys are the program's, until `moves.restore_keys`."""

    def __init__(self, req: pb.RunFunctionRequest, aliases: Aliases, quirks: Quirks) -> None:
        self.req, self.aliases, self.quirks = req, aliases, quirks
        self.consulted = consulted = set[str]()
        """The parts of the request that were read, and that `request.digest` does not cover."""
        self.xr_type = request.xr_type(req)
        """The observed XR's `apiVersion` and `kind`. Empty in an Operation, which has no XR."""
        self.observed = Lazy(req.observed.resources, request.body, partial(consulted.add, "resources"))
        self.observed_types = Lazy(req.observed.resources, request.type_of)
        """Their `apiVersion` and `kind`, which are cheap to read."""
        self.desired = Draft(Lazy(req.desired.resources, request.body))
        self.ready = Draft(Lazy(req.desired.resources, request.readiness))
        """Desired readiness by key. None is unspecified."""
        self.xr = Draft(Lazy(req.desired.composite.resource.fields, to_python))
        """The top-level fields of the desired XR."""
        self.xr_ready = None if quirks.drops_xr_readiness else request.readiness(req.desired.composite)
        self.context = Draft(context := Lazy(req.context.fields, to_python))
        self.instructions = Instructions(quirks)

        def answer(found: pb.Resources | pb.Schema) -> Any:
            consulted.add("answers")
            return found.openapi_v3 if isinstance(found, pb.Schema) else list(map(request.body, found.items))

        answers = {kind: Lazy(by_name, answer) for kind, by_name in request.answers(req).items()}
        # No Crossplane says that it seeds requirements, but those that do all say what else they can do.
        self.calls = Calls(context, answers, self.instructions.requirements, seeded=request.tells_capabilities(req))

        self.annotations: defaultdict[str, dict[str, list[Any]]] = defaultdict(dict)
        """What was taken off this step's bases and items: by annotation and then by key, the values in order."""
        self.placed: list[str] = []
        """The keys of the whole resources that this step made, as against those that it patched."""
        self.stated_keys: dict[str, str] = {}
        """For a resource that stays under its name, the key that its item asks for."""
        self.held = self.calls.listed(HELD_BACK)
        """The keys that this step or an earlier one holds back."""
        self.withheld: dict[str, Object] = {}
        """The resources that this step holds back."""
        self.replacing = self.calls.listed(REPLACING)
        """The keys whose resources this step or an earlier one is replacing."""
        self.successors: dict[str, str] = {}
        """Crossplane's keys for the replacements that this step creates beside the old resource."""
        self.replacements: dict[str, Object] = {}
        """What will replace an observed resource, now or once that is gone."""
        self.retained: set[str] = set()
        """The keys that are desired only to put off their deletion."""
        self.orphans: set[str] = set()
        """The desired keys whose external resources are to outlive them."""
        self.leaving = self.calls.listed(LEAVING)
        """The keys that this step or an earlier one orphans or hands over. They may be desired for a while yet."""
        self.waits: dict[str, str] = {}
        """What each adoption or handover waits for."""

    @cached_property
    def observed_xr(self) -> Object:
        self.consulted.add("xr")
        return request.body(self.req.observed.composite)

    def unmet_condition(self, name: str) -> Object | None:
        """Return the observed XR's condition of this type, unless it is True."""
        self.consulted.add("xr")
        return request.unmet_condition(self.req.observed.composite, name)

    def secrets(self) -> list[Object]:
        self.consulted.add("secrets")
        return request.secrets(self.req)

    def earlier_with(self, annotation: str) -> dict[str, str]:
        """Return an annotation's values by key, on the desired resources as the earlier steps left them."""
        return request.annotated(self.req.desired.resources, annotation)

    def observed_with(self, record: str) -> dict[str, str]:
        """Return the observed resources' records of an adoption, or of a handover, by key."""
        return request.annotated(self.req.observed.resources, record) if self.aliases.has_records else {}

    def live_key(self, key: str) -> str:
        """Return Crossplane's key for an observed resource."""
        return self.aliases.observed.get(key, key)

    def hold(self, key: str) -> None:
        self.withheld[key] = self.desired.pop(key)
        self.held.add(key)

    def may_come_later(self, key: str) -> bool:
        """Whether a key that is not desired is merely early, rather than a mistake."""
        return key in self.held or key in self.leaving or self.calls.wait()

    def refuse(self, key: str, annotation: str, problem: str) -> None:
        """Fail over a resource's annotation, under `--like` too, unless this call's answer will be discarded."""
        if not self.calls.wait():
            raise resource_fault(key, annotation, problem)
