import models.org.example.objectsm.v1beta1 as objects
import models.org.example.platform.v1alpha1 as platform
import naming

_xr = platform.Storage {**option("params").oxr}
_url = option("params").ocds?.bucket?.Resource?.status?.atProvider?.url

items = [
    objects.Bucket {
        metadata.annotations = {
            "krm.kcl.dev/composition-resource-name" = "bucket"
            "crossplane.io/external-name" = naming.bucket(_xr.metadata.namespace, _xr.metadata.name)
        }
        spec.forProvider = {
            region = _xr.spec.region
            versioning = "Enabled" if _xr.spec.versioned else "Suspended"
        }
    }
    if _url:
        {**option("params").dxr, status.url = _url}
]
