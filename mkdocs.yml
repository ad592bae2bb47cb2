site_name: nigstats
site_description: The Normal Inverse Gaussian law for scipy, statsmodels and arch
theme:
  name: readthedocs
nav:
  - Getting started: index.md
  - Conventions: conventions.md
  - Fitting: fitting.md
  - Standard errors: errors.md
  - Regression: regression.md
  - Censored data: censoring.md
  - Checking a fit: checking.md
  - Two worked studies: studies.md
  - Tomorrow's risk: risk.md
  - The record of the forecasts: record.md
  - Long-run risk: long_run.md
  - Portfolios: portfolios.md
  - Several series together: joint.md
  - Moving from scipy and R: moving.md
  - Method and accuracy: method.md
  - Performance: performance.md
  - API reference: api.md
  - Contributing: contributing.md
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions:
  - tables
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warnings: false
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
exclude_docs: refresh.py
