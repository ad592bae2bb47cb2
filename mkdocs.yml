site_name: nigstats
site_description: The Normal Inverse Gaussian law for scipy, statsmodels and arch
theme:
  name: readthedocs
extra_css:
  - tables.css
nav:
  - Start here:
      - Getting started: index.md
      - Recipes: recipes.md
      - Two worked studies: studies.md
      - Moving from scipy and R: moving.md
  - Distributions and models:
      - Distributions and their parameters: conventions.md
      - Fitting: fitting.md
      - Standard errors: errors.md
      - Checking a fit: checking.md
      - Regression: regression.md
      - Censored data: censoring.md
      - Several series together: joint.md
  - Risk:
      - Tomorrow's risk: risk.md
      - Portfolios: portfolios.md
      - Long-run risk: long_run.md
  - Reference:
      - Evidence: evidence.md
      - Performance: performance.md
      - Method and accuracy: method.md
      - API reference: api.md
      - Contributing: contributing.md
      - "Appendix: all timings": timings.md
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
