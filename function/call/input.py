"""The function's input. Crossplane neither validates nor defaults it, so everything is checked here.

The docstrings of fields are the descriptions in package/input's CRD. One parsed input is shared between calls and
threads: copy `params` or a `base` before changing it.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, WithJsonSchema, model_validator

from function.common.errors import FunctionError
from function.common.input_models import Entries, Model, Text, validate
from function.common.units import format_duration, parse_duration
from function.common.wording import type_name

Target = Literal["Default", "Resources", "PatchDesired", "PatchResources", "XR"]

INSTRUCTION_API = "meta.krm.kcl.dev/v1alpha1"  # The apiVersion of items that are not resources.
OWN_PREFIX = "krm.kcl.dev/own/"  # Of the requirements that the function asks for itself. Programs do not see them.
CALLS = "krm.kcl.dev/calls"  # The context key of a step's note to its own next call. Programs do not see it.
DEFAULT_TTL = 60.0  # What the SDKs and function-kcl answer.


def _empty_means(default: str) -> BeforeValidator:
    return BeforeValidator(lambda value: default if value == "" else value)


def _seconds(value: object) -> float:
    if not isinstance(value, str):
        raise ValueError(f"must be a duration such as 30s, 1h30m or 0s, not {type_name(value)}")
    return parse_duration(value) if value else DEFAULT_TTL


Duration = Annotated[
    float, BeforeValidator(_seconds), PlainSerializer(format_duration), WithJsonSchema({"type": "string"})
]
"""Written as a Go duration, held as seconds."""


class Metadata(Model):
    """Kubernetes' ObjectMeta. Only the annotations mean anything to the function."""

    name: str = ""
    namespace: str = ""
    labels: dict[str, Text] = Field(default_factory=dict)
    annotations: dict[str, Text] = Field(default_factory=dict)
    generate_name: str = ""
    self_link: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: str = ""
    deletion_timestamp: str = ""
    deletion_grace_period_seconds: int = 0
    finalizers: Entries[str] = Field(default_factory=list)
    owner_references: Entries[dict[str, Any]] = Field(default_factory=list)
    managed_fields: Entries[dict[str, Any]] = Field(default_factory=list)


class Config(Model):
    arguments: Entries[str] = Field(default_factory=list)
    """Values for option(), each as name=value. Example: ["tier=gold"]."""
    settings: Entries[str] = Field(default_factory=list)
    """KCL settings files. Example: ["kcl.yaml"]."""
    overrides: Entries[str] = Field(default_factory=list)
    """Changes to the program's variables, as for kcl -O. Example: ['app.image="web:2"']."""
    path_selectors: Entries[str] = Field(default_factory=list)
    """The parts of the output to use, as for kcl -S. Example: ["app.resources"]."""
    vendor: bool = False
    """Take dependencies from the package's vendor folder."""
    sort_keys: bool = False
    """Sort the keys of the output."""
    show_hidden: bool = False
    """Also output attributes whose name starts with an underscore."""
    disable_none: bool = False
    """Leave None values out of the output."""
    debug: bool = False
    """Run KCL in debug mode."""
    strict_range_check: bool = False
    """Fail on numbers that do not fit in 32 bits."""


class Credentials(Model):
    url: str = ""
    """The host that the credentials are for. Example: registry.example.com."""
    username: str = ""
    """The user name."""
    password: str = Field(default="", repr=False)
    """The password or token. Programs cannot read it."""
    provider: Annotated[Literal["basic", "aws", "gcp"], _empty_means("basic")] = "basic"
    """Where the login comes from: basic is the fields beside this one; aws and gcp are the pod's cloud identity."""


class Resource(Model):
    name: str = ""
    """The key of the desired resource."""
    base: dict[str, Any] | None = None
    """The resource before it is patched."""


class Spec(Model):
    source: str = ""
    """KCL text, or where to find it: oci://, git::, https://, github.com/..., or a path that starts with / or a dot.
    When empty, and there are no manifests, the variable FUNCTION_KCL_DEFAULT_SOURCE is used."""
    target: Annotated[Target, _empty_means("Default")] = "Default"
    """What the items are. Default: composed resources, or the XR's status. Resources: composed resources.
    PatchDesired: patches for desired resources. PatchResources: patches for spec.resources. XR: patches for the XR."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Any data, which the program reads from option("params"). Example: {team: data}."""
    resources: Entries[Resource] = Field(default_factory=list)
    """The resources that the target PatchResources starts from.
    Example: [{name: config, base: {apiVersion: v1, kind: ConfigMap}}]."""
    dependencies: str = ""
    """The body of a kcl.mod [dependencies] table. Example: 'k8s = "1.31"'."""
    config: Config = Config()
    """Options for the KCL compiler."""
    credentials: Credentials = Credentials()
    """The login for a private source. The step credential kcl-registry takes precedence."""
    ttl: Duration = DEFAULT_TTL
    """How long the answer holds, as a Go duration; 60s by default. With 0s Crossplane never polls. Example: 1h30m."""
    overwrite: bool = True
    """When false, a patch that would change a value is fatal. Example: false."""
    files: dict[str, Text] = Field(default_factory=dict)
    """Files laid beside an inline source, by path, for import and file.read. Example: {lib/names.k: 'app = "web"'}."""
    manifests: str = ""
    """A YAML or JSON stream. Its objects are option("items"), and with no source they are the output.
    Example: '{apiVersion: v1, kind: Namespace, metadata: {name: shop}}'."""
    engine: str = ""
    """The KCL version to run: exact, or a prefix that one installed engine has. Example: "0.13"."""
    auto_ready: bool = False
    """Judge each observed resource whose readiness is unspecified by its health. Example: true."""
    usages: bool = False
    """Add a Usage for each depends-on pair that exists, so that deletion runs in reverse order. Example: true."""
    protect: Entries[str] = Field(default_factory=list)
    """Keys or globs. An observed resource that matches and would be deleted or replaced is fatal.
    Example: ["db-*"]."""
    orphan: Entries[str] = Field(default_factory=list)
    """Keys or globs of managed resources whose external resources stay, even if the program has already dropped them.
    Example: ["old-bucket"]."""
    validation: Literal["Warn", "Fatal"] | None = Field(default=None, alias="validate")
    """Check what the step composes, and the XR's status, against the cluster's schemas. Off by default.
    Warn: a violation is a Warning. Fatal: it fails the step, so nothing is applied."""


class KCLInput(Model):
    # function-kcl reads neither, and Compositions in use spell them in many ways.
    api_version: str = ""
    """Any value. Example: krm.kcl.dev/v1alpha1."""
    kind: str = ""
    """KCLInput or KCLRun."""
    metadata: Metadata = Metadata()
    spec: Spec = Spec()
    """The program to run, and what to do with its output."""

    @model_validator(mode="after")
    def _check_bases(self) -> Self:
        if self.spec.target != "PatchResources":
            return self
        if not self.spec.resources:
            raise ValueError("the target PatchResources needs at least one entry in spec.resources")
        for index, resource in enumerate(self.spec.resources):
            if not resource.name or resource.base is None:
                raise ValueError(f"spec.resources[{index}].{'base' if resource.name else 'name'} is required")
        return self


def parse_input(raw: dict[str, Any] | None, default_source: str) -> KCLInput:
    """Check the input and fill in the default source. `spec.source` stays empty only if there are manifests."""
    parsed = validate(KCLInput, raw or {}, "invalid input")
    # Blank manifests are what a failed template leaves, and as the output they would delete everything.
    if parsed.spec.source or parsed.spec.manifests.strip():
        return parsed
    if not default_source:
        raise FunctionError("invalid input: spec.source is empty, and FUNCTION_KCL_DEFAULT_SOURCE is not set")
    return parsed.model_copy(update={"spec": parsed.spec.model_copy(update={"source": default_source})})
