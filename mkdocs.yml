# The manual's site. `make docs` builds it with Zensical.
site_name: pennylab
site_description: Run a causal-reasoning study online, fit its models and draw its figures
site_dir: build/site
use_directory_urls: false # so that the site also opens from disk
exclude_docs: |
  make_*.py
  table_pipes.py
  __pycache__/

theme:
  font: false # loads nothing from other sites
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [manual.css]

validation:
  invalid_links: true
  invalid_link_anchors: true

markdown_extensions:
  - tables
  - docs.table_pipes
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true

nav:
  - Start:
      - Overview: index.md
      - Installing: installing.md
      - Tutorial: tutorial.md
  - How-to guides:
      - Build a study:
          - editor.md
          - studies.md
          - designs.md
          - judgments.md
          - cookbook.md
          - learning.md
          - bots.md
          - power.md
      - Collect data:
          - recruiting.md
          - prolific.md
          - deploying.md
          - running.md
          - dashboard.md
          - storage.md
      - Analyse data:
          - data.md
          - fitting.md
          - cluster.md
      - troubleshooting.md
  - Explanation:
      - models.md
      - methods.md
      - report.md
      - verdict.md
      - conditions.md
      - hierarchical.md
      - submodels.md
      - published.md
      - speed.md
  - Reference:
      - reference.md
      - outputs.md
      - export.md
      - limits.md
      - python.md
      - api.md
      - glossary.md
