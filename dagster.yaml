# For `dagster dev` in this folder. `deal-pipeline ui` keeps its own settings and history in the home.
telemetry:
  enabled: false
nux:
  enabled: false
