"""`teardown`: once everything is ready, deleting the XR leaves something behind for ever.

Crossplane runs no pipeline for an XR that is being deleted. Kubernetes deletes all that the XR has composed at once,
and only Usages and finalizers give that an order.
"""

from collections.abc import Iterator, Mapping
from functools import partial

from function.checking.findings import CheckRule, Finding
from function.checking.history import History
from function.checking.xr_history import XrHistory
from function.common.wording import quoted
from function.environment.managed import looks_managed
from function.environment.scenario import Composed
from function.objects.kubernetes import SECRET, Ref, is_being_deleted
from function.objects.policies import deletes_external_resource
from function.objects.values import Object, dig, text_at
from function.schemas.scopes import is_native
from function.simulator.simulation import Simulation
from function.simulator.usages import is_usage

_PROVIDERS_FINALIZER = "finalizer.managedresource.crossplane.io"
_KNOWN_DOMAINS = ("kubernetes.io", "k8s.io", "crossplane.io")
_SECRET_REFS = (("credentials", "secretRef"), ("credentials", "connectionSecretRef"), ("identity", "secretRef"))

_Resources = Mapping[str, Composed]
"""All that the XR has composed, at any depth, by full key."""


def find(history: History, xr: XrHistory) -> Iterator[Finding]:
    if xr.path or not history.is_quiet or not history.is_ready_below(xr) or not history.is_first(RULE.name):
        return
    resources = history.scenario.composed()
    needs = dict(_credentials(resources))
    if not needs and not any(is_usage(each.ref) or _finalizers(each.stored) for each in resources.values()):
        return  # Nothing could hold anything up.
    # kubectl deletes in the background and Argo CD in the foreground. Only what hangs either way is reported.
    left = _left_behind(history, resources, needs, foreground=False)
    left = left and left & _left_behind(history, resources, needs, foreground=True)
    reasons = {name: _reason(name, resources, needs, left) for name in resources if name in left}
    # What only waits for another of them is no cause.
    causes = {name: reason for name, reason in reasons.items() if reason}
    found = [
        history.xrs[each.xr_path].about(RULE.name, each.key, each.stored, reason, _path(each.stored))
        for name, reason in (causes or _usages(resources, left)).items()
        if (each := resources[name]).xr_path in history.xrs
    ]
    if found:
        yield found


def _left_behind(
    history: History, resources: _Resources, needs: Mapping[str, list[str]], *, foreground: bool
) -> set[str]:
    simulation = history.scenario.simulation.fork()
    for name in needs:
        finalizers = [*_finalizers(resources[name].stored), _PROVIDERS_FINALIZER]
        simulation.objects.patch(resources[name].ref, {"metadata": {"finalizers": finalizers}})
    if simulation.delete(simulation.root, foreground=foreground):
        # A Usage with only a reason protects the XR on purpose. One by a composed resource can never be lifted.
        return {name for name, each in resources.items() if _is_deadlock(each.stored, simulation.root, resources)}
    simulation.settle(partial(_finalize, resources, needs))
    return {name for name, each in resources.items() if simulation.objects.get(each.ref)}


def _finalize(resources: _Resources, needs: Mapping[str, list[str]], simulation: Simulation) -> None:
    """Play the controllers, which remove their finalizers if they can still do their work."""

    def is_there(name: str) -> bool:
        stored = simulation.objects.get(resources[name].ref)
        return stored is not None and not is_being_deleted(stored)

    for name, each in resources.items():
        stored = simulation.objects.get(each.ref)
        if stored and is_being_deleted(stored) and all(map(is_there, needs.get(name, ()))):
            done = {*_finalizers(each.stored), _PROVIDERS_FINALIZER} - set(_unknown_finalizers(each.stored))
            if done.intersection(_finalizers(stored)):
                rest = [finalizer for finalizer in _finalizers(stored) if finalizer not in done]
                simulation.objects.patch(each.ref, {"metadata": {"finalizers": rest or None}})


def _reason(name: str, resources: _Resources, needs: Mapping[str, list[str]], left: set[str]) -> str:
    if unknown := _unknown_finalizers(resources[name].stored):
        return (
            f"is never gone once the XR is deleted: the Composition gives it the finalizer {quoted(unknown[0])}, "
            "and no pipeline runs by then to remove it"
        )
    if gone := [need for need in needs.get(name, ()) if need not in left]:
        return (
            f"can hang once the XR is deleted: its ProviderConfig needs the Secret of {quoted(gone[0])}, which is "
            "deleted at the same time; make it depend on that, with spec.usages or a Usage"
        )
    return ""


def _usages(resources: _Resources, left: set[str]) -> dict[str, str]:
    def end(usage: Object, side: str) -> str:
        name = text_at(usage, "spec", side, "resourceRef", "name")
        return f"{text_at(usage, 'spec', side, 'kind')} {name}".rstrip()

    return {
        name: f"blocks the XR's teardown for ever: it protects {end(each.stored, 'of')} until "
        f"{end(each.stored, 'by')} is gone, which never happens"
        for name, each in resources.items()
        if name in left and is_usage(each.ref)
    }


def _is_deadlock(usage: Object, root: Ref, resources: _Resources) -> bool:
    def names(side: str, ref: Ref) -> bool:
        end = dig(usage, "spec", side)
        return text_at(end, "kind") == ref.kind and text_at(end, "resourceRef", "name") in ("", ref.name)

    return is_usage(Ref.of(usage)) and names("of", root) and any(names("by", each.ref) for each in resources.values())


def _credentials(resources: _Resources) -> Iterator[tuple[str, list[str]]]:
    """Yield each managed resource whose provider logs in with composed Secrets, and the resources that make those."""
    writers, configs = {}, {}
    for name, each in resources.items():
        if each.ref.group_kind == SECRET:
            writers[each.ref.namespace, each.ref.name] = name
        elif text_at(written := dig(each.stored, "spec", "writeConnectionSecretToRef"), "name"):
            writers[_secret(written, each.ref)] = name
        if each.ref.kind.endswith("ProviderConfig"):
            configs[each.ref] = each.stored
    for name, each in resources.items() if configs else ():
        # To orphan, a provider makes no call.
        if looks_managed(each.stored) and deletes_external_resource(each.stored):
            config = next((configs[ref] for ref in _config_refs(each.stored) if ref in configs), {})
            secrets = [_secret(dig(config, "spec", *path), Ref.of(config)) for path in _SECRET_REFS]
            if needed := [writers[secret] for secret in secrets if writers.get(secret, name) != name]:
                yield name, needed


def _secret(reference: object, owner: Ref) -> tuple[str, str]:
    return text_at(reference, "namespace") or owner.namespace, text_at(reference, "name")


def _config_refs(resource: Object) -> Iterator[Ref]:
    """Yield where its ProviderConfig may be: in the resource's group, or in that of its provider's family."""
    ref, wanted = Ref.of(resource), dig(resource, "spec", "providerConfigRef")
    kind = text_at(wanted, "kind") or ("ClusterProviderConfig" if ref.namespace else "ProviderConfig")
    for group in (ref.group, ref.group.partition(".")[2]):
        for namespace in (ref.namespace, ""):
            yield Ref(group, "", kind, namespace, text_at(wanted, "name") or "default")


def _path(resource: Object) -> tuple[str, ...]:
    return ("metadata", "finalizers") if _unknown_finalizers(resource) else ()


def _finalizers(resource: Object) -> list[str]:
    finalizers = dig(resource, "metadata", "finalizers")
    return list(map(str, finalizers)) if isinstance(finalizers, list) else []


def _unknown_finalizers(resource: Object) -> list[str]:
    """Return those that no controller is known to remove. An operator's kinds may have any."""
    if not looks_managed(resource) and not is_native(Ref.of(resource).group):
        return []
    domains = ((each, each.partition("/")[0]) for each in _finalizers(resource) if "." in each)
    return [each for each, domain in domains if not domain.endswith(_KNOWN_DOMAINS)]


RULE = CheckRule("teardown", find)
