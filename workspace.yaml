load_from:
  - python_module:
      module_name: vulnbench_dagster.definitions
      attribute: defs
      location_name: vulnbench
