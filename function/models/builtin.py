"""The models that no CRD of a project gives: an object's metadata, and the kinds of a project's tests."""

from function.models import text
from function.objects.values import Object

META = "k8s.apimachinery.pkg.apis.meta.v1"
META_FOLDER = META.replace(".", "/")
OBJECT_META_FILE = f"{META_FOLDER}/object_meta.k"
TESTS_API_VERSION = "meta.dev.upbound.io/v1alpha1"

MANIFEST = '[package]\nname = "models"\nedition = "v0.10.0"\nversion = "0.0.1"\n'
OBJECT_META = f"""{text.HEADER}
schema ObjectMeta:
    annotations?: {{str:str}}
    clusterName?: str
    creationTimestamp?: str
    deletionGracePeriodSeconds?: int
    deletionTimestamp?: str
    finalizers?: [str]
    generateName?: str
    generation?: int
    labels?: {{str:str}}
    managedFields?: any
    name?: str
    namespace?: str
    ownerReferences?: [OwnerReference]
    resourceVersion?: str
    selfLink?: str
    uid?: str
"""
OWNER_REFERENCE = f"""{text.HEADER}
schema OwnerReference:
    apiVersion: str
    blockOwnerDeletion?: bool
    controller?: bool
    kind: str
    name: str
    uid: str
"""

_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_SECONDS = {"type": "integer", "minimum": 1}
_ANY = {"x-kubernetes-preserve-unknown-fields": True}
_OBJECT = {"type": "object", **_ANY}
_OBJECTS = {"type": "array", "items": _OBJECT}


def _object(**properties: Object) -> Object:
    return {"type": "object", "properties": properties}


def _rendering_test(**own: Object) -> Object:
    spec = _object(
        assertResources=_OBJECTS,
        context=_ANY,  # It was a list at first, and older tests still say `context = []`.
        functionCredentialsPath=_TEXT,
        timeoutSeconds=_SECONDS | {"default": 30},
        **own,
    )
    return _object(spec=spec) | {"required": ["spec"]}


TEST_KINDS = {
    "CompositionTest": _rendering_test(
        composition=_OBJECT,
        compositionPath=_TEXT,
        extraResources=_OBJECTS,
        observedResources=_OBJECTS,
        validate=_FLAG,
        xr=_OBJECT,
        xrPath=_TEXT,
        xrd=_OBJECT,
        xrdPath=_TEXT,
    ),
    "OperationTest": _rendering_test(
        operation=_OBJECT,
        operationPath=_TEXT,
        requiredResources=_OBJECTS,
        requiredResourcesPath=_TEXT,
        watchedResource=_OBJECT,
        watchedResourcePath=_TEXT,
    ),
    "E2ETest": _object(
        spec=_object(
            cleanupTimeoutSeconds=_SECONDS | {"default": 600},
            crossplane=_object(
                autoUpgrade=_object(channel=_TEXT | {"default": "Stable"}),
                state=_TEXT | {"default": "Running"},
                version=_TEXT,
            ),
            defaultConditions={"type": "array", "items": _TEXT},
            extraResources=_OBJECTS,
            helmValues=_OBJECT,
            initResources=_OBJECTS,
            manifests=_OBJECTS,
            skipDelete=_FLAG,
            timeoutSeconds=_SECONDS,
        )
    ),
}
