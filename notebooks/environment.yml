name: iceberg-fast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pyspark=4.1.2
  # The newest Java that this Spark supports.
  - openjdk=21
  - jupyterlab=4
  - nbconvert=7
  - ipykernel
  - matplotlib-base
  # For ci/connect.
  - grpcio
  - grpcio-status
  - googleapis-common-protos
  - zstandard
  # For ci/lint.
  - ruff=0.15.9
  - mypy=1.19.1
