import models.io.upbound.dev.meta.v1alpha1 as meta
import models.org.example.platform.v1alpha1 as platform

items = [
    meta.E2ETest {
        metadata.name = "storage"
        spec = {
            crossplane.autoUpgrade.channel = "Stable"
            defaultConditions = ["Ready"]
            manifests = [
                platform.Storage {
                    metadata = {name = "photos", namespace = "default"}
                    spec.region = "north"
                }
            ]
        }
    }
]
