"""ValidatingAdmissionPolicies: a team's own rules, which the API server runs on each write that is otherwise valid."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from function.common.errors import FunctionError
from function.objects.diff import ABSENT
from function.objects.kubernetes import BINDING, NAMESPACE, POLICY, GroupKind, Ref, labels, meta, selects, with_metadata
from function.objects.values import Object, dig, non_empty, text_at
from function.schemas.catalogue import KindSchema
from function.schemas.cel.evaluator import evaluate
from function.schemas.cel.jobs import NOT_CODE, POLICY_VARIABLES, Expression, RuleResult
from function.schemas.cel.values import converted
from function.schemas.violations import Unchecked, Verdict, Violation, redacted

_NAME_LABEL = "kubernetes.io/metadata.name"
_VARIABLE = re.compile(rf"{NOT_CODE}|(?<![.\w])variables\s*\.\s*(\w+)")
_OF_THE_CALLER = re.compile(r"userInfo|authorizer")
_LONGEST_EXPRESSION = 100_000  # The parser's own limit.


class _Write(NamedTuple):
    kind: KindSchema
    obj: Object
    old: Object | None
    subresource: str

    @property
    def operation(self) -> str:
        return "UPDATE" if self.old else "CREATE"


class _Denial(NamedTuple):
    message: str
    reason: str = "Invalid"


class _CannotTellError(Exception):
    """What the answer rests on is not at hand."""


class Policies:
    """The policies that have bindings. `of_kind` finds them, their parameters and Namespaces."""

    def __init__(self, of_kind: Callable[[GroupKind], Iterable[Object]]) -> None:
        self._of_kind = of_kind
        by_name = {meta(each, "name"): each for each in of_kind(POLICY)}
        bindings = ((text_at(each, "spec", "policyName"), each) for each in of_kind(BINDING))
        self._bound = [(by_name[name], binding) for name, binding in bindings if name in by_name]

    def judged(self, verdict: Verdict, kind: KindSchema, old: Object | None, subresource: str = "") -> Verdict:
        """Add the policies' verdict on a write. A denial that only warns or audits is a warning."""
        if verdict.violations:
            return verdict
        is_placed = meta(verdict.value, "namespace") or not kind.namespaced
        obj = verdict.value if is_placed else with_metadata(verdict.value, namespace="default")
        write = _Write(kind, obj, old, subresource)
        denied: list[Violation] = []
        warned: list[Violation] = []
        unchecked, is_fatal = [], False
        for policy, binding in self._bound:
            who = f"ValidatingAdmissionPolicy '{meta(policy, 'name')}' with binding '{meta(binding, 'name')}'"
            is_enforced = "Deny" in (dig(binding, "spec", "validationActions") or ())
            try:
                for denial in self._denials(policy["spec"], binding["spec"], write):
                    if is_enforced:
                        denied.append(Violation((), ABSENT, f"{who} denied request: {denial.message}", "policy"))
                        is_fatal |= len(denied) == 1 and denial.reason != "Invalid"
                    else:
                        warned.append(Violation((), ABSENT, f"Validation failed for {who}: {denial.message}", "policy"))
            except _CannotTellError as error:
                unchecked.append(Unchecked((), meta(policy, "name"), str(error)))
        violations, warnings = redacted(denied, obj, old), redacted(warned, obj, old)
        return verdict._replace(
            violations=violations, warnings=warnings, unchecked=verdict.unchecked + unchecked, is_malformed=is_fatal
        )

    def _denials(self, policy: Object, binding: Object, write: _Write) -> Iterator[_Denial]:
        scopes = [policy.get("matchConstraints") or {}, binding.get("matchResources") or {}]
        if not all(_matches(each, write) for each in scopes):
            return
        namespace = self._namespace(write, scopes, policy)
        is_namespace = Ref.of(write.obj).group_kind == NAMESPACE
        selected = labels(write.obj if is_namespace else namespace or {})
        if (namespace or is_namespace) and not all(selects(each.get("namespaceSelector"), selected) for each in scopes):
            return
        parameters = self._parameters(policy, binding, write)
        if not parameters and text_at(binding, "paramRef", "parameterNotFoundAction") != "Allow":
            yield from _failed(policy, "no params found for policy binding with `Deny` parameterNotFoundAction")
        for params in parameters:
            values = (write.obj, write.old, params, namespace, _request(write))
            try:
                variables = dict(zip(POLICY_VARIABLES, map(_for_cel, values), strict=True))
            except ValueError as error:
                raise _CannotTellError(error) from None
            yield from _validated(policy, variables)

    def _namespace(self, write: _Write, scopes: list[Object], policy: Object) -> Object | None:
        if not (name := meta(write.obj, "namespace")) or write.kind.namespaced is False:
            return None
        found = next((each for each in self._of_kind(NAMESPACE) if meta(each, "name") == name), None)
        if not found and needs_namespaces(policy, *scopes):
            raise _CannotTellError(f"it reads the Namespace {name}, which was not given")
        found = found or {"metadata": {"name": name}}
        return with_metadata(found, labels=labels(found) | {_NAME_LABEL: name})

    def _parameters(self, policy: Object, binding: Object, write: _Write) -> list[Object | None]:
        kind, wanted = policy.get("paramKind"), binding.get("paramRef")
        if not kind or not wanted:
            return [None]
        namespace = wanted.get("namespace") or meta(write.obj, "namespace")
        return [
            each
            for each in self._of_kind(Ref.to(kind["apiVersion"], kind["kind"]).group_kind)
            if meta(each, "namespace") in ("", namespace) and wanted.get("name") in (None, "", meta(each, "name"))
            if selects(wanted.get("selector"), labels(each))
        ]


def needs_namespaces(policy: Object, *scopes: Any) -> bool:
    """Whether more of a Namespace is read than its name."""
    selectors = [dig(each, "namespaceSelector") or {} for each in scopes]
    keys = {key for each in selectors for key in each.get("matchLabels") or ()}
    keys |= {term.get("key") for each in selectors for term in each.get("matchExpressions") or ()}
    return bool(keys - {_NAME_LABEL}) or "namespaceObject" in str(policy)


def check_expressions(policy: Object) -> None:
    """Raise FunctionError if one of a policy's expressions does not compile."""
    spec = policy["spec"]
    entries = [*(spec.get("matchConditions") or ()), *(spec.get("validations") or ())]
    for text in (each[key] for each in entries for key in ("expression", "messageExpression") if each.get(key)):
        result = _result(spec, text, dict.fromkeys(POLICY_VARIABLES))
        if result.kind == "unchecked" and "compiled" in result.value and not _OF_THE_CALLER.search(result.value):
            raise FunctionError(f"the expression {text!r}: {result.value}")


def _matches(scope: Object, write: _Write) -> bool:
    """Whether a write is in a scope. A binding's may have no rules, and then leaves them to the policy."""
    rules = scope.get("resourceRules")
    if any(_covers(rule, write, scope) for rule in scope.get("excludeResourceRules") or ()):
        return False
    is_selected = any(selects(scope.get("objectSelector"), labels(each)) for each in (write.obj, write.old) if each)
    return is_selected and (not rules or any(_covers(rule, write, scope) for rule in rules))


def _covers(rule: Object, write: _Write, scope: Object) -> bool:
    def lists(key: str, *values: str) -> bool:
        return not {"*", *values}.isdisjoint(rule.get(key) or ())

    ref = Ref.of(write.obj)
    is_namespaced = bool(ref.namespace) if write.kind.namespaced is None else write.kind.namespaced
    # By default, a rule for one version of a kind holds for the others too.
    versions = () if scope.get("matchPolicy") == "Exact" else write.kind.served_versions
    resources = (each.partition("/")[::2] for each in rule.get("resources") or ())
    return (
        lists("operations", write.operation)
        and lists("apiGroups", ref.group)
        and lists("apiVersions", ref.version, *versions)
        and any(name in ("*", *_plurals(write.kind)) and sub in ("*", write.subresource) for name, sub in resources)
        and rule.get("scope") in (None, "*", "Namespaced" if is_namespaced else "Cluster")
        and ref.name in (rule.get("resourceNames") or [ref.name])
    )


def _plurals(kind: KindSchema) -> tuple[str, ...]:
    """Return the kind's plural, or without a definition every usual one."""
    name = kind.kind.lower()
    return (kind.plural,) if kind.plural else (f"{name}s", f"{name}es", f"{name[:-1]}ies", name)


def _request(write: _Write) -> Object:
    ref = Ref.of(write.obj)
    version = {"group": ref.group, "version": ref.version}
    kind, resource = version | {"kind": ref.kind}, version | {"resource": _plurals(write.kind)[0]}
    optional = {"name": ref.name, "namespace": ref.namespace, "subResource": write.subresource}
    own = {"kind": kind, "requestKind": kind, "resource": resource, "requestResource": resource, "dryRun": False}
    return own | {"operation": write.operation} | non_empty(optional)


def _for_cel(obj: Object | None) -> Any:
    return converted(None, with_metadata(obj, managedFields=None) if obj and "metadata" in obj else obj)


def _validated(policy: Object, variables: Object) -> Iterator[_Denial]:
    texts = (each["expression"].strip() for each in policy.get("matchConditions") or ())
    conditions = {text: _decided(policy, text, variables) for text in texts}
    if any(result.value is False for result in conditions.values()):
        return
    if errors := [_error(text, result) for text, result in conditions.items() if result.kind != "value"]:
        yield from _failed(policy, errors[0])
        return
    for each in policy.get("validations") or ():
        text = each["expression"].strip()
        if (result := _decided(policy, text, variables)).kind != "value":
            yield from _failed(policy, _error(text, result))
        elif result.value is not True:
            expression = each.get("messageExpression")
            computed = _result(policy, expression, variables).message if expression else result.message
            message = computed or text_at(each, "message").strip() or f"failed expression: {text}"
            yield _Denial(message, each.get("reason") or "Invalid")


def _error(text: str, result: RuleResult) -> str:
    return f"expression '{text}' resulted in error: {result.value}"


def _failed(policy: Object, message: str) -> list[_Denial]:
    return [] if policy.get("failurePolicy") == "Ignore" else [_Denial(message)]


def _decided(policy: Object, text: str, variables: Object) -> RuleResult:
    """Return an expression's result, or raise _CannotTellError if only a cluster could give it."""
    result = _result(policy, text, variables)
    if result.kind != "value" and _OF_THE_CALLER.search(result.value):
        raise _CannotTellError("it asks who makes the request")
    if result.kind == "unchecked":
        raise _CannotTellError(result.value)
    return result


def _result(policy: Object, text: str, variables: Object) -> RuleResult:
    """Evaluate an expression. The policy's variables count only if read, so each is written out where it is used."""
    known: dict[str, str] = {}

    def expanded(expression: str) -> str:
        whole = _VARIABLE.sub(lambda found: known.get(found[1], found[0]), expression)
        return whole if len(whole) <= _LONGEST_EXPRESSION else "variables"  # Which does not compile.

    for each in policy.get("variables") or ():
        known[each["name"]] = f"({expanded(each['expression'])}\n)"
    return evaluate([Expression(expanded(text), variables)])[0]
