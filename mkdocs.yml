site_name: marbles-rl
use_directory_urls: false  # so that site/index.html works with no server
hooks: [docs/site/hooks.py]
exclude_docs: |
  /site/*.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
  absolute_links: warn
  unrecognized_links: warn

# This theme brings its own fonts and scripts, except for highlight.js. Pygments colours the code instead.
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site/extra.css]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [envs, agents, training]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            show_attribute_values: false
            members_order: source
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}

nav:
  - Home: index.md
  - install.md
  - Players: [table.md, house-rules.md, advice.md, strategy.md, rules.md]
  - Game developers: [web.md, protocol.md, files.md, records.md, onnx.md]
  - Researchers:
      - environment.md
      - encoding.md
      - libraries.md
      - agents.md
      - own-agent.md
      - memory.md
      - arena.md
      - training.md
      - parts.md
      - studies.md
      - master.md
      - strength.md
      - speed.md
  - Reference:
      - reference/README.md
      - reference/commands.md
      - reference/settings.md
      - reference/envs.md
      - reference/agents.md
      - reference/training.md
  - Project: [architecture.md, glossary.md, changelog.md]
