# The specs of policies and of their bindings. Each is for the kind Disk, unless it says otherwise.
never-shrinks:
  operations: [UPDATE]
  policy:
    variables: [{name: ten, expression: "'aaaaaaaaaa'"}]
    validations:
    - expression: object.spec.size >= oldObject.spec.size
      message: it cannot shrink
      # Too long to be shown.
      messageExpression: variables.ten.replace('a', variables.ten).replace('a', variables.ten).replace('a', variables.ten)
not-public:
  policy:
    variables: [{name: access, expression: "object.spec.?access.orValue('private')"}, {name: unread, expression: 1 / 0}]
    validations:
    - {expression: "variables.access != 'public'", messageExpression: "'it is ' + variables.access", reason: Forbidden}
limit:
  policy:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    matchConditions: [{name: sized, expression: has(object.spec.size)}]
    validations: [{expression: object.spec.size <= int(params.data.most)}]
  binding:
    paramRef: {selector: {matchLabels: {for: disks}}, parameterNotFoundAction: Deny}
missing-parameters:
  policy:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations: [{expression: "true"}]
  binding:
    paramRef: {name: nowhere, parameterNotFoundAction: Deny}
    matchResources: {objectSelector: {matchExpressions: [{key: team, operator: In, values: [a2, A]}]}}
errors-ignored:
  policy:
    failurePolicy: Ignore
    validations: [{expression: "object.spec.tags.owner != ''"}]
only-warns:
  policy:
    validations: [{expression: "request.operation == 'CREATE' || oldObject.spec == object.spec"}]
  binding: {validationActions: [Warn]}
elsewhere:
  policy:
    validations: [{expression: "false"}]
  binding:
    matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}}
status:
  resources: [disks/status]
  policy:
    validations: [{expression: "object.?status.state.orValue('') != 'Up'"}]
