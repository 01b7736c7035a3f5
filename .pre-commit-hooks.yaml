- id: function-kcl-test
  name: function-kcl test
  description: Runs the repository's tests of Compositions.
  entry: function-kcl test
  language: python
  files: \.(ya?ml|k|mod)$
  pass_filenames: false
- id: function-kcl-gate
  name: function-kcl gate
  description: Runs the tests, and checks and plans what the commit touches.
  entry: function-kcl gate --against HEAD
  language: python
  files: \.(ya?ml|k|mod)$
  pass_filenames: false
