import models.io.upbound.dev.meta.v1alpha1 as meta
import models.org.example.objectsm.v1beta1 as objects
import models.org.example.platform.v1alpha1 as platform

_test = lambda name: str, versioned: bool, wanted: str {
    meta.CompositionTest {
        metadata.name = name
        spec = {
            compositionPath = "apis/storage/composition.yaml"
            xrdPath = "apis/storage/definition.yaml"
            validate = True
            xr = platform.Storage {
                metadata = {name = "photos", namespace = "shop"}
                spec = {region = "south", versioned = versioned}
            }
            assertResources = [
                objects.Bucket {
                    metadata.annotations = {"crossplane.io/external-name" = "shop-photos"}
                    spec.forProvider = {region = "south", versioning = wanted}
                }
            ]
        }
    }
}

items = [_test("plain", False, "Suspended"), _test("versioned", True, "Enabled")]
