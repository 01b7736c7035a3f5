"""The fields that we read of `upbound.yaml` and `crossplane-project.yaml`."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from function.common.input_models import Entries, Foreign, Text
from function.common.wording import quoted
from function.objects.values import Object


class PackageDependency(Foreign):
    """A Crossplane package that a project, or another package, depends on."""

    package: str = ""
    provider: str = ""
    configuration: str = ""
    function: str = ""
    version: str = ""

    @property
    def repository(self) -> str:
        return self.package or self.provider or self.configuration or self.function

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.repository:
            raise ValueError("it names no package")
        return self


class _GitDependency(Foreign):
    repository: str
    ref: str = ""
    path: str = ""


class _HttpDependency(Foreign):
    url: str


class _KubernetesDependency(Foreign):
    version: str


class ApiDependency(Foreign):
    """Somewhere that CRDs or OpenAPI documents come from."""

    xpkg: PackageDependency | None = None
    git: _GitDependency | None = None
    http: _HttpDependency | None = None
    kubernetes: _KubernetesDependency | None = Field(default=None, alias="k8s")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.xpkg or self.git or self.http or self.kubernetes):
            raise ValueError("it has none of xpkg, git, http and k8s")
        return self


class _Prefix(Foreign):
    prefix: str


class _ImageRule(Foreign):
    match_images: Entries[_Prefix] = Field(default_factory=list)
    rewrite_image: _Prefix | None = None


class _ImageConfig(Foreign):
    spec: _ImageRule = _ImageRule()


class _ProjectPaths(Foreign):
    apis: str = ""
    functions: str = ""
    examples: str = ""
    tests: str = ""
    operations: str = ""
    schemas: str = ""

    @field_validator("*")
    @classmethod
    def _check(cls, path: str) -> str:
        if ".." in Path(path).parts or "\0" in path:
            raise ValueError(f"it must be inside the project, not {quoted(path)}")
        return path


class ProjectSpec(Foreign):
    repository: str = ""
    paths: _ProjectPaths = _ProjectPaths()
    functions: Entries[Object] = Field(default_factory=list)
    dependencies: Entries[ApiDependency] = Field(default_factory=list)
    image_configs: Entries[_ImageConfig] = Field(default_factory=list)
    # The same three, as upbound.yaml has them.
    depends_on: Entries[PackageDependency] = Field(default_factory=list)
    api_dependencies: Entries[ApiDependency] = Field(default_factory=list)
    image_config: Entries[_ImageRule] = Field(default_factory=list)

    def all_dependencies(self) -> list[ApiDependency]:
        return [*self.api_dependencies, *(ApiDependency(xpkg=each) for each in self.depends_on), *self.dependencies]


class _ProjectMetadata(Foreign):
    annotations: dict[str, Text] = Field(default_factory=dict)


class ProjectFile(Foreign):
    metadata: _ProjectMetadata = _ProjectMetadata()
    spec: ProjectSpec = ProjectSpec()
