- id: floor
  name: rust-ai-native floor
  description: Formatting, tests and clippy, and no loosened gate.
  entry: rust-ai-native floor --quiet --no-loosening
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
- id: floor-ci
  name: rust-ai-native floor --ci
  description: The floor, with all that the project's CI checks and this machine can run.
  entry: rust-ai-native floor --ci --quiet
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]
