site_name: rmtlearn
site_description: Self-tuning machine learning for data with about as many features as samples
site_dir: build/manual
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
  benchmarks/tables/
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [tables, pymdownx.superfences, pymdownx.highlight, pymdownx.details]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warn_missing_types: false, warn_unknown_params: false, warnings: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - Which estimator: index.md
  - Tutorials:
      - tutorials/tumors.md
      - tutorials/single_cells.md
      - tutorials/portfolio.md
      - tutorials/embeddings.md
  - Tasks:
      - inspect.md
      - clustering.md
      - communities.md
      - pca.md
      - counts.md
      - covariance.md
      - risk.md
      - outliers.md
      - auto.md
      - classification.md
      - supervised.md
      - linear.md
      - features.md
      - semi_supervised.md
      - random_features.md
      - forecasting.md
  - Use:
      - command_line.md
      - files.md
      - model_files.md
      - large_data.md
      - limits.md
      - benchmarks/index.md
      - gallery.md
  - The lectures' results:
      - theory/spectra.md
      - theory/robust.md
      - theory/clustering.md
      - theory/graphs.md
      - theory/svm.md
      - theory/semi_supervised.md
      - theory/erm.md
      - theory/random_features.md
      - theory/echo_state.md
  - Reference:
      - api/estimators.md
      - api/theory.md
      - api/tools.md
      - glossary.md
      - contributing.md
