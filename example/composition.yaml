# A VPC with a subnet in each zone. It uses nothing that the Go function-kcl lacks.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: network
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Network
  mode: Pipeline
  pipeline:
  - step: network
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        source: |
          oxr = option("params").oxr
          ocds = option("params").ocds
          spec = oxr.spec

          assert spec.zones, "spec.zones needs at least one zone"

          ec2 = lambda type: str, key: str, settings: {str:} {
              {
                  apiVersion = "ec2.aws.m.upbound.io/v1beta1"
                  kind = type
                  metadata.annotations = {"krm.kcl.dev/composition-resource-name" = key}
                  spec.forProvider = {
                      region = oxr.spec.region
                      tags.Name = "${oxr.metadata.name}-${key}"
                      **settings
                  }
              }
          }
          inVpc = {vpcIdSelector.matchControllerRef = True}

          vpc = ec2("VPC", "vpc", {cidrBlock = "${spec.cidrPrefix}.0.0/16", enableDnsHostnames = True})

          # The zone's letter picks the range, so that removing one zone does not renumber the others.
          subnets = [ec2("Subnet", "subnet-${zone}", {
              availabilityZone = spec.region + zone
              cidrBlock = "{}.{}.0/20".format(spec.cidrPrefix, "abcdef".index(zone) * 16)
              mapPublicIpOnLaunch = spec.public or False
              **inVpc
          }) for zone in spec.zones]

          gateways = [ec2("InternetGateway", "gateway", inVpc)] if spec.public else []

          idOf = lambda key: str {
              ocds[key]?.Resource?.status?.atProvider?.id
          }
          network = {
              apiVersion = oxr.apiVersion
              kind = oxr.kind
              status.vpcId = idOf("vpc") or ""
              status.subnetIds = [idOf("subnet-${zone}") for zone in spec.zones if idOf("subnet-${zone}")]
          }

          items = [vpc, *subnets, *gateways, network]
  - step: ready
    functionRef:
      name: function-auto-ready
