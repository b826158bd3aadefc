"""The static site: Jupyter Book's engine and theme, on the notebooks' committed outputs."""

project = html_title = "Vision from Scratch"
extensions = ["myst_nb", "sphinx_external_toc"]
html_theme = "sphinx_book_theme"
html_show_copyright = False
html_theme_options = {"footer_content_items": [], "navbar_persistent": []}  # one search box
external_toc_path = "docs/site/contents.yml"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/*.ipynb"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
