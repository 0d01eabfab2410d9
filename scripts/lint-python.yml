# The tools of scripts/lint for Python, and the packages whose types mypy reads.
name: circledet-lint-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.11.*
  - ruff 0.16.*
  - mypy 2.3.*
  - numpy >=2,<3
  - pillow >=11
