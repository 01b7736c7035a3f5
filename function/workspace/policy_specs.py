"""The fields of a ValidatingAdmissionPolicy and of its binding, against which a user's files are checked."""

from typing import Literal

from pydantic import Field

from function.common.input_models import Model
from function.objects.values import Object


class _LabelRequirement(Model):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] = Field(default_factory=list)


class _LabelSelector(Model):
    match_labels: dict[str, str] = Field(default_factory=dict)
    match_expressions: list[_LabelRequirement] = Field(default_factory=list)


class _ResourceRule(Model):
    api_groups: list[str]
    api_versions: list[str]
    operations: list[Literal["*", "CREATE", "UPDATE", "DELETE", "CONNECT"]]
    resources: list[str]
    resource_names: list[str] = Field(default_factory=list)
    scope: Literal["*", "Cluster", "Namespaced"] = "*"


class _MatchResources(Model):
    resource_rules: list[_ResourceRule] = Field(default_factory=list)
    exclude_resource_rules: list[_ResourceRule] = Field(default_factory=list)
    namespace_selector: _LabelSelector | None = None
    object_selector: _LabelSelector | None = None
    match_policy: Literal["Exact", "Equivalent"] = "Equivalent"


class _Constraints(_MatchResources):
    resource_rules: list[_ResourceRule] = Field(min_length=1)


class _Named(Model):
    name: str
    expression: str


class _Validation(Model):
    expression: str
    message: str = ""
    message_expression: str = ""
    reason: Literal["Invalid", "Forbidden", "Unauthorized", "RequestEntityTooLarge"] = "Invalid"


class _ParamKind(Model):
    api_version: str
    kind: str


class PolicySpec(Model):
    match_constraints: _Constraints
    match_conditions: list[_Named] = Field(default_factory=list)
    variables: list[_Named] = Field(default_factory=list)
    validations: list[_Validation] = Field(default_factory=list)
    audit_annotations: list[Object] = Field(default_factory=list)
    param_kind: _ParamKind | None = None
    failure_policy: Literal["Fail", "Ignore"] = "Fail"


class _ParamRef(Model):
    name: str = ""
    namespace: str = ""
    selector: _LabelSelector | None = None
    parameter_not_found_action: Literal["Allow", "Deny"]


class BindingSpec(Model):
    policy_name: str
    validation_actions: list[Literal["Deny", "Warn", "Audit"]] = Field(min_length=1)
    match_resources: _MatchResources | None = None
    param_ref: _ParamRef | None = None
