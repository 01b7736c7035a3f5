"""The schema of `metadata`, which is the same for every kind and which no CRD states."""

from function.schemas.structure import SchemaNode

_STRING = {"type": "string"}
_TEXT = _STRING | {"default": ""}  # Go reads a null as "".
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
OWNER_NAMES = ("apiVersion", "kind", "name", "uid")
_OWNER = dict.fromkeys(OWNER_NAMES, _TEXT) | {key: {"type": "boolean"} for key in ("controller", "blockOwnerDeletion")}

OBJECT_META = SchemaNode(
    {
        "type": "object",
        "properties": {
            **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), _STRING),
            **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), _STRING | {"format": "date-time"}),
            **{key: {"type": "integer"} for key in ("generation", "deletionGracePeriodSeconds")},
            **dict.fromkeys(("labels", "annotations"), _TEXTS),
            "ownerReferences": {
                "type": "array",
                "items": {"type": "object", "properties": _OWNER, "x-kubernetes-map-type": "atomic"},
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["uid"],
            },
            "finalizers": {"type": "array", "items": _STRING, "x-kubernetes-list-type": "set"},
            "managedFields": {"type": "array", "x-kubernetes-preserve-unknown-fields": True},
        },
    },
    "ObjectMeta",
)
