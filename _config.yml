title: Maximum Likelihood, Step by Step
author: The mlebook developers
copyright: "2027"

only_build_toc_files: true
exclude_patterns: [".*", benchmarks, booktools, mlebook, node_modules, notebooks, tests, "chapters/*.md"]

execute:
  execute_notebooks: force  # a cached page would go on saying "proved" after its verdict had changed
  timeout: 300
  stderr_output: warn

repository:
  url: ""  # a GitHub address here adds the Colab and Binder buttons; see docs/site.md
  branch: main

html:
  extra_footer: Text under CC BY 4.0, code under the MIT licence.

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents: {targetname: mlebook.tex}

parse:
  myst_enable_extensions: [colon_fence, dollarmath, smartquotes]

bibtex_bibfiles: [references.bib]

sphinx:
  local_extensions: {booktools.extension: .}
  config:
    # Jupyter Book's own list, without the extensions for services that this site does not call.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinxcontrib.bibtex
      - booktools.extension
    language: en
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_show_copyright: false
    mathjax_path: mathjax/tex-chtml.js
    myst_heading_anchors: 3
    myst_update_mathjax: false
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_mime_priority_overrides: [[latex, text/markdown, 5]]
    numfig_format: {figure: Figure %s}
