load_from:
  - python_module:
      module_name: deal_pipeline.definitions
      location_name: deal_pipeline
