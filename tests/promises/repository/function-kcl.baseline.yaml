# Written by `function-kcl check --update-baseline`.
version: 1
findings:
- code: 'if groupId:'
  composition: database
  name: deletion
  resource: Instance
