# The tools of scripts/lint.
name: circledet-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools 22.*
  - clang 22.*
  - shellcheck >=0.10
