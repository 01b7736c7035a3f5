"""Reads the ValidatingAdmissionPolicies of `--policy`, with their bindings, parameters and Namespaces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from function.common.errors import FunctionError
from function.common.input_models import validate
from function.common.wording import quoted
from function.objects.kubernetes import BINDING, POLICY, GroupKind, Ref, meta
from function.objects.values import Object
from function.workspace.documents import Found, read_objects
from function.workspace.schemas import files_in

if TYPE_CHECKING:
    from function.schemas.policies import Policies


def read_policies(
    paths: Sequence[Path], in_cluster: Callable[[GroupKind], Iterable[Object]] = lambda _: ()
) -> "Policies | None":
    """Return the policies of the files and of a snapshot, if there are any. A file's object replaces its namesake."""
    if not paths and not any(in_cluster(BINDING)):
        return None
    from function.schemas.policies import Policies  # It loads CEL.

    given = [found for path in paths for file in files_in(path) for found in read_objects(file)]
    by_kind: dict[GroupKind, dict[Ref, Object]] = {}

    def of_kind(kind: GroupKind) -> Iterable[Object]:
        if kind not in by_kind:
            objects = (*in_cluster(kind), *(found.value for found in _of_kind(given, kind)))
            by_kind[kind] = {Ref.of(each): each for each in objects}
        return by_kind[kind].values()

    if paths and not any(_of_kind(given, POLICY, BINDING)):
        raise FunctionError(f"{paths[0]}: found no ValidatingAdmissionPolicy or binding")
    _check(given, of_kind)
    return Policies(of_kind)


def _of_kind(given: list[Found], *kinds: GroupKind) -> Iterator[Found]:
    return (found for found in given if found.ref.group_kind in kinds)


def _check(given: list[Found], of_kind: Callable[[GroupKind], Iterable[Object]]) -> None:
    """Refuse a broken policy or binding, and one without the other: that would pass what should be checked."""
    from function.schemas.policies import check_expressions
    from function.workspace.policy_specs import BindingSpec, PolicySpec

    names = {meta(each, "name") for each in of_kind(POLICY)}
    for found in _of_kind(given, BINDING):
        name = validate(BindingSpec, found.value.get("spec"), f"{found.place}: spec").policy_name
        if name not in names:
            raise FunctionError(f"{found.place}: spec.policyName: found no ValidatingAdmissionPolicy {quoted(name)}")
    bound = {each["spec"]["policyName"] for each in of_kind(BINDING)}
    for found in _of_kind(given, POLICY):
        validate(PolicySpec, found.value.get("spec"), f"{found.place}: spec")
        if found.ref.name not in bound:
            raise FunctionError(
                f"{found.place}: the policy has no ValidatingAdmissionPolicyBinding, so it has no effect"
            )
        try:
            check_expressions(found.value)
        except FunctionError as error:
            raise FunctionError(f"{found.place}: {error}") from None
