- id: gitkb
  name: gitkb
  description: Run the routed lenses' checks on what the staged change introduces.
  entry: gitkb hooks run pre-commit
  language: python
  pass_filenames: false
  always_run: true
  verbose: true  # a warning that something could not be checked must be seen
  stages: [pre-commit]
