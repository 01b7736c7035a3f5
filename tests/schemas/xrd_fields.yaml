# The fields of an XRD's spec as people write them, for the comparison with the API server to edit.
region:
  type: string
  enum: [eu, us]
  default: eu
  x-kubernetes-validations: [{rule: self == oldSelf, message: region is immutable}]
size: {type: integer, minimum: 1, maximum: 100, default: 10}
port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
values: {type: object, x-kubernetes-preserve-unknown-fields: true}
tags:
  type: object
  maxProperties: 50
  additionalProperties: {type: string, maxLength: 256}
  x-kubernetes-validations: [{rule: "self.all(key, self[key].matches('^[a-z0-9-]+$'))"}]
zones: {type: array, x-kubernetes-list-type: set, items: {type: string, pattern: "^[a-c]$"}}
users:
  type: array
  maxItems: 100
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [name]
  x-kubernetes-validations: [{rule: "self.all(a, self.exists_one(b, a.name == b.name))"}]
  items:
    type: object
    required: [name]
    properties:
      name: {type: string, maxLength: 63}
      admin: {type: boolean, default: false}
    x-kubernetes-validations: [{rule: "oldSelf.admin || !self.admin", fieldPath: .admin, reason: FieldValueForbidden}]
scaling:
  type: object
  default: {min: 1, max: 2}
  properties: {min: {type: integer}, max: {type: integer}, since: {type: string, format: date-time, nullable: true}}
  oneOf: [{required: [min]}, {required: [since]}]
  x-kubernetes-validations:
  - {rule: "!has(self.min) || self.min <= self.max", messageExpression: "'min is over ' + 'max'"}
