"""Write the set-up cell, and the Colab and Kaggle badges, from the URL in pyproject.toml."""

import copy
import re
import tomllib
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parents[1]
TAG = "set-up"
FOLDED = {"tags": [TAG, "hide-input"], "jupyter": {"source_hidden": True}}  # on the site; in Lab
BADGES = re.compile(r"\n\n\[!\[Open in Colab\].*")
GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?")


def repository() -> str:
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["vision"][
        "repository"
    ]


def with_badges(text: str, name: str, url: str) -> str:
    """Below the title. Both platforms open notebooks only from GitHub."""
    title, gap, rest = BADGES.sub("", text).partition("\n\n")
    if match := GITHUB.fullmatch(url):
        place = f"{match[1]}/blob/main/notebooks/{name}.ipynb"
        title += (
            "\n\n[![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)]"
            f"(https://colab.research.google.com/github/{place}) "
            "[![Open in Kaggle](https://kaggle.com/static/images/open-in-kaggle.svg)]"
            f"(https://kaggle.com/kernels/welcome?src=https://github.com/{place})"
        )
    return title + gap + rest


def with_set_up(notebook: NotebookNode, name: str, url: str) -> NotebookNode:
    notebook, template = copy.deepcopy(notebook), (ROOT / "tools/set_up_cell.py").read_text("utf-8")
    heading, cell = notebook.cells[:2]
    heading.source = with_badges(heading.source, name, url)
    if TAG not in cell.metadata.get("tags", []):
        notebook.cells.insert(1, cell := nbformat.v4.new_code_cell())
    cell.metadata.update(copy.deepcopy(FOLDED))
    cell.source = template.replace('REPOSITORY = ""', f'REPOSITORY = "{url}"').strip()
    return notebook


def is_up_to_date(notebook: NotebookNode, name: str) -> bool:
    return notebook.cells == with_set_up(notebook, name, repository()).cells


def main() -> None:
    url, readme = repository(), ROOT / "README.md"
    for source in sorted((ROOT / "notebooks").glob("*.py")):
        jupytext.write(with_set_up(jupytext.read(source), source.stem, url), source)
        if (paired := source.with_suffix(".ipynb")).exists():
            nbformat.write(with_set_up(nbformat.read(paired, 4), source.stem, url), paired)
    readme.write_text(with_badges(readme.read_text("utf-8"), "00_start_here", url), "utf-8")
    print(f"Notebooks install the course from {url or 'an uploaded wheel: no URL is set'}.")


if __name__ == "__main__":
    main()
