"""What is installed in the cluster: kinds, Compositions and Functions. Many simulations share one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from cachetools import LRUCache

from function.common.errors import FunctionError
from function.crossplane.pipelines import Pipeline, machinery
from function.crossplane.revisions import Compositions, NoCompositionError
from function.crossplane.steps import Runner
from function.objects.kubernetes import Ref, type_of
from function.objects.values import Object
from function.outcome import Outcome
from function.schemas import apiserver
from function.schemas.catalogue import Catalogue, KindSchema, schemaless
from function.schemas.violations import Verdict, Violation
from function.schemas.xrd import Xrd

if TYPE_CHECKING:
    from function.schemas.policies import Policies

_MOST_REMEMBERED = 1024


class Functions(Protocol):
    def runners(self, pipeline: Pipeline, on_outcome: Callable[[Outcome], None]) -> Sequence[Runner]:
        """Return what runs each step, or raise FunctionError. `on_outcome` sees how each call of KCL went."""


@dataclass(frozen=True)
class Platform:
    catalogues: Sequence[Catalogue]
    """The first that knows a kind defines all of its versions."""
    compositions: Compositions
    is_whole: bool = False
    """Whether it has all of the cluster's Compositions. If not, an XR that has none is a resource like any other."""
    installed: Collection[str] | None = None
    """The names of the Functions, if they are known."""
    enforce: bool = True
    """If false, what would be refused is diagnosed and then stored."""
    validate: bool = True
    """If false, no rule of a schema is checked."""
    find_more: Callable[[str, str], KindSchema | None] = lambda *_: None
    """Where to look for a kind that the catalogues lack."""
    policies: "Policies | None" = None
    verdicts: LRUCache[str, Verdict] = field(default_factory=lambda: LRUCache(_MOST_REMEMBERED), init=False)
    """Recent ones on new objects and on XRs' statuses. A search makes the same writes over and over."""
    _types: dict[tuple[str, str], tuple[KindSchema, Violation | None]] = field(default_factory=dict, init=False)
    _xrds: dict[tuple[str, str], Xrd | None] = field(default_factory=dict, init=False)

    def kind(self, api_version: str, kind: str) -> KindSchema:
        return self._type(api_version, kind)[0]

    def not_served(self, api_version: str, kind: str) -> Violation | None:
        return self._type(api_version, kind)[1]

    def refuses(self, verdict: Verdict) -> bool:
        return bool(verdict.violations) and self.enforce

    def with_policies(self, verdict: Verdict, old: Object | None, subresource: str = "") -> Verdict:
        """Put a write that is otherwise valid to the cluster's ValidatingAdmissionPolicies."""
        if not (self.policies and self.validate):
            return verdict
        return self.policies.judged(verdict, self.kind(*type_of(verdict.value)), old, subresource)

    def xrd(self, resource: Object) -> Xrd | None:
        """Return the XRD of an XR or a claim."""
        if (type_ := type_of(resource)) not in self._xrds:
            self._xrds[type_] = next(filter(None, (each.xrd(*type_) for each in self.catalogues)), None)
        return self._xrds[type_]

    def reconciled_as(self, ref: Ref) -> Ref:
        """Return an XR's reference in its XRD's referenceable version, which is the one that Crossplane reads."""
        xrd = self.xrd({"apiVersion": ref.api_version, "kind": ref.kind}) if self.is_whole else None
        return Ref(ref.group, xrd.referenceable or ref.version, ref.kind, ref.namespace, ref.name) if xrd else ref

    def is_xr(self, resource: Object) -> bool:
        """Whether the simulated Crossplane reconciles it."""
        if self.is_whole and (xrd := self.xrd(resource)):
            return bool(xrd.kind == resource["kind"])
        if self.is_whole:
            return self.compositions.has_any_for(resource) or machinery(resource, "resourceRefs") is not None
        if not self.compositions.has_any_for(resource):
            return False
        try:
            self.compositions.select(resource, self.xrd(resource))
        except FunctionError as error:
            return not isinstance(error, NoCompositionError)
        return True

    def _type(self, api_version: str, kind: str) -> tuple[KindSchema, Violation | None]:
        if (api_version, kind) not in self._types:
            group = api_version.rpartition("/")[0]
            catalogue = next((each for each in self.catalogues if each.versions(group, kind)), self.catalogues[0])
            found = catalogue.find_or_native(api_version, kind) or self.find_more(api_version, kind)
            unserved = apiserver.not_served(catalogue, api_version, kind) if self.validate else None
            usable = found if found and found.schema else schemaless(api_version, kind)
            self._types[api_version, kind] = usable, unserved
        return self._types[api_version, kind]
