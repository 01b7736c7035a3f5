import pytest

from function.models.names import go_name, package_of


@pytest.mark.parametrize(
    ("api_version", "package"),
    [
        ("ec2.aws.upbound.io/v1beta1", "io.upbound.aws.ec2.v1beta1"),
        ("ec2.aws.m.upbound.io/v1beta1", "io.upbound.awsm.ec2.v1beta1"),
        ("helm.m.crossplane.io/v1beta1", "io.crossplane.helmm.v1beta1"),
        ("sql.gcp.upbound.io/v1beta2", "io.upbound.gcp.sql.v1beta2"),
        ("cert-manager.io/v1", "io.manager.cert.v1"),
        ("cluster.x-k8s.io/v1", "io.k8s.clusterx.v1"),
    ],
)
def test_package(api_version, package):
    assert package_of(api_version) == package


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("vpcIdRef", "VpcIDRef"),
        ("kmsKeyIds", "KmsKeyIds"),
        ("sql.gcp.upbound.io.v1beta1.User", "SQLGcpUpboundIoV1beta1User"),
        ("ec2.aws.m.upbound.io.v1beta1.VPCStatus", "Ec2AwsmUpboundIoV1beta1VPCStatus"),
        ("VPCIPv4CidrBlockAssociation", "VPCIPV4CidrBlockAssociation"),
        ("VPCIpamPool", "VPCIpamPool"),
        ("conditions items0", "ConditionsItems0"),
    ],
)
def test_schema_name(text, name):
    assert go_name(text) == name
