"""Reads the chosen XRs, and from them everything that they rest on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from function.common.errors import FunctionError
from function.common.wording import nearest, quoted
from function.crossplane.composed import CLAIM_LABELS
from function.crossplane.observing import claim_ref, composed_refs, connection_secret_ref
from function.crossplane.world import Selector
from function.fn import Function
from function.kube.client import Cluster, ServedKind
from function.kube.transport import ApiError
from function.objects.kubernetes import BINDING, CRD, POLICY, XRD, GroupKind, Ref, meta
from function.objects.values import Object, dig, text_at
from function.reports.terminal import say
from function.schemas.policies import needs_namespaces
from function.schemas.scopes import is_native
from function.schemas.xrd import Xrd
from function.tools.snapshot.recording import RecordingCluster, for_each
from function.tools.snapshot.requirements import record_requirements
from function.workspace.runners import Wiring
from function.workspace.snapshot_jobs import XrName
from function.workspace.snapshots import CROSSPLANE

_COMPOSITIONS = (Ref.to(f"{CROSSPLANE}/v1", "Composition"), Ref.to(f"{CROSSPLANE}/v1", "CompositionRevision"))
# An edit often starts to read an EnvironmentConfig, and there are few.
# A Usage can block a deletion, whoever made it.
_EXTRAS = (
    Ref.to("pkg.crossplane.io/v1", "Function"),
    *(Ref.to(f"{CROSSPLANE}/v1beta1", kind) for kind in ("EnvironmentConfig", "Usage")),
    *(Ref.to("protection.crossplane.io/v1beta1", kind) for kind in ("Usage", "ClusterUsage")),
)


@dataclass(frozen=True)
class Choice:
    """Which XRs, and what else. The XRs that a chosen one composes always come along."""

    kinds: Sequence[str] = ()
    namespaces: Sequence[str] = ()
    selector: str | None = None
    includes: Sequence[str] = ()
    xr: XrName | None = None
    """Only this XR, or that of this claim."""


def gather(cluster: Cluster, choice: Choice, function: Function, wiring: Wiring) -> RecordingCluster:
    recording = RecordingCluster(cluster)
    xrds = _definitions(recording)
    _fetch_policies(recording)
    with suppress(ApiError):  # Few edits need them, and the plan of one that does says so.
        recording.fetch_list(Selector("v1", "Namespace"))
    included = [_included(cluster, text) for text in choice.includes]
    xrs: dict[Ref, None] = {}
    for xrd in _chosen(xrds, [choice.xr.kind], "--xr") if choice.xr else _chosen(xrds, choice.kinds, "--kind"):
        if choice.xr:
            xrs |= dict.fromkeys(_named(recording, xrd, choice.xr))
        elif kind := cluster.served(Ref(xrd.group, xrd.referenceable, xrd.kind, "", "")):
            refs = recording.keep(_matching(cluster, kind, choice))
            xrs |= dict.fromkeys(refs)
            if refs:
                say(f"{len(refs):,} of {refs[0].full_kind}")
    if not xrs and choice.xr:
        raise FunctionError(f"the cluster has no XR or claim {choice.xr}")
    if not xrs:
        is_narrowed = choice.kinds or choice.namespaces or choice.selector
        recording.warn("no XR matches" if is_narrowed else "the cluster has no XR")
    xr_kinds = {(xrd.group, xrd.kind) for xrd in xrds}
    composed = _follow(xrs, xr_kinds, recording)
    say(f"{len(xrs):,} XRs, nested ones included, have {len(composed):,} composed resources")
    claims = list(filter(None, map(claim_ref, filter(None, map(recording.objects.get, xrs)))))
    with recording.if_allowed("claims"):
        for_each(recording.fetch, claims, "claims read")

    named = filter(None, map(connection_secret_ref, filter(None, map(recording.objects.get, (*xrs, *composed)))))
    secrets = [Selector("v1", "Secret", ref.namespace, ref.name) for ref in set(named)]
    for_each(recording.select, secrets, "connection Secrets read")
    _fetch_crds(recording)
    record_requirements(list(xrs), recording, function, wiring)
    for selector in included:
        recording.fetch_list(selector)
        recording.schema(selector.api_version, selector.kind)
    _fetch_crds(recording)
    recording.coverage.only_required = {ref for kind in xr_kinds for ref in recording.objects.refs(kind)} - xrs.keys()
    return recording


def _definitions(recording: RecordingCluster) -> list[Xrd]:
    if not (served := recording.cluster.served(Ref(XRD[0], "v2", XRD[1], "", ""))):
        raise FunctionError("the cluster has no CompositeResourceDefinition kind; is Crossplane installed there?")
    for ref in (Ref.to(served.api_version, served.name), *_COMPOSITIONS):
        recording.fetch_list(Selector(ref.api_version, ref.kind))
    for ref in _EXTRAS:
        with recording.if_allowed(ref.full_kind):
            recording.fetch_all(ref)
    return [Xrd.of(each, str(Ref.of(each))) for each in recording.objects.of_kind(XRD)]


def _fetch_policies(recording: RecordingCluster) -> None:
    """Take the ValidatingAdmissionPolicies along, with the parameters and the Namespaces that they read."""
    with recording.if_allowed("ValidatingAdmissionPolicies"):
        for group, name in (POLICY, BINDING):
            recording.fetch_all(Ref.to(f"{group}/v1", name))
    policies = {meta(obj, "name"): obj["spec"] for obj in recording.objects.of_kind(POLICY)}
    for binding in [obj["spec"] for obj in recording.objects.of_kind(BINDING)]:
        policy = policies.get(binding["policyName"], {})
        if (kind := policy.get("paramKind")) and (wanted := binding.get("paramRef")):
            with recording.if_allowed(f"the {kind['kind']} parameters of policies"):
                place, name = wanted.get("namespace", ""), wanted.get("name")
                labels = dig(wanted, "selector", "matchLabels") or {}
                if name and place:
                    recording.select(Selector(kind["apiVersion"], kind["kind"], place, name))
                else:
                    recording.fetch_list(Selector(kind["apiVersion"], kind["kind"], place, None, labels))
        if needs_namespaces(policy, policy.get("matchConstraints"), binding.get("matchResources")):
            with recording.if_allowed("Namespaces"):
                recording.fetch_list(Selector("v1", "Namespace"))


def _named(recording: RecordingCluster, xrd: Xrd, name: XrName) -> list[Ref]:
    kind = xrd.kind if name.kind.lower() in _spellings(xrd.group, xrd.kind) else xrd.claim_kind
    ref = Ref(xrd.group, xrd.referenceable, kind, name.namespace, name.name)
    if not (served := recording.cluster.served(ref)) or served.namespaced != bool(name.namespace):
        form = f"{kind}/{'' if name.namespace else 'NAMESPACE/'}{name.name}"
        raise FunctionError(f"--xr: write {form}" if served and kind else f"--xr: the cluster has no kind {name.kind}")
    found = recording.fetch(ref)
    if found and kind != xrd.kind:
        bound = text_at(found, "spec", "resourceRef", "name")
        found = recording.fetch(Ref(xrd.group, xrd.referenceable, xrd.kind, "", bound)) if bound else None
    return [Ref.of(found)] if found else []


def _chosen(xrds: Sequence[Xrd], kinds: Sequence[str], flag: str) -> list[Xrd]:
    names = [
        _spellings(xrd.group, xrd.kind, text_at(xrd.document, "spec", "names", "plural"), xrd.claim_kind)
        for xrd in xrds
    ]
    for kind in kinds:
        if not any(kind.lower() in known for known in names):
            hint = f"; the nearest is {nearest(kind, (xrd.kind for xrd in xrds))}" if xrds else ""
            raise FunctionError(f"{flag}: no XRD of the cluster defines {quoted(kind)}{hint}")
    wanted = {kind.lower() for kind in kinds}
    return [xrd for xrd, known in zip(xrds, names, strict=True) if not wanted or wanted & known]


def _spellings(group: str, *names: str) -> set[str]:
    return {spelling.lower() for name in names if name for spelling in (name, f"{name}.{group}")}


def _matching(cluster: Cluster, kind: ServedKind, choice: Choice) -> Iterator[Object]:
    """Yield the chosen XRs of a kind. A cluster-scoped one belongs to the namespace of its claim."""
    if kind.namespaced or not choice.namespaces:
        for namespace in dict.fromkeys(choice.namespaces or [""]):
            yield from cluster.find(kind, namespace, labels=choice.selector or "")
    else:
        claimed = f"{CLAIM_LABELS[1]} in ({','.join(choice.namespaces)})"
        yield from cluster.find(kind, labels=",".join(filter(None, (choice.selector, claimed))))


def _follow(xrs: dict[Ref, None], xr_kinds: set[GroupKind], recording: RecordingCluster) -> set[Ref]:
    """Return the composed resources. Those that are XRs join `xrs`."""
    composed: set[Ref] = set()
    level = list(xrs)
    while level:
        refs = [recording.scoped(ref) for xr in level for ref in composed_refs(recording.objects.get(xr) or {})]
        recording.fetch_composed(refs)
        found = [ref for ref in refs if ref not in recording.coverage.absent]
        composed.update(found)
        level = [ref for ref in dict.fromkeys(found) if ref.group_kind in xr_kinds and ref not in xrs]
        xrs |= dict.fromkeys(level)
    return composed


def _included(cluster: Cluster, text: str) -> Selector:
    namespace, _, name = text.rpartition("/")
    group = name.lower().partition(".")[2]
    for kind in cluster.kinds_in(group):
        if name.lower() in _spellings(group, kind.name, kind.plural):
            return Selector(kind.api_version, kind.name, namespace if kind.namespaced else "")
    raise FunctionError(f"--include: the cluster has no kind {quoted(name)}; write it with its group: Deployment.apps")


def _fetch_crds(recording: RecordingCluster) -> None:
    """Fetch the CRD of each kind that was asked for, even in vain, since its scope decides what was asked."""

    def fetch(ref: Ref) -> None:
        with recording.if_allowed(CRD[1]):
            if kind := recording.cluster.served(ref):
                recording.fetch(Ref(CRD[0], "v1", CRD[1], "", f"{kind.plural}.{ref.group}"))

    found = (recording.objects.refs(kind)[0] for kind in recording.objects.group_kinds())
    in_use = {Ref.to(ref.api_version, ref.kind) for ref in (*found, *recording.coverage.absent)}
    in_use |= {Ref.to(selector.api_version, selector.kind) for selector in recording.coverage.listed}
    # Those of XRDs and Compositions stay, as they tell which fields this release of Crossplane has.
    own = [ref.group_kind for ref in (_COMPOSITIONS[1], *_EXTRAS)]
    custom = [ref for ref in in_use if not is_native(ref.group) and ref.group_kind not in own]
    for_each(fetch, custom, "CRDs read")
