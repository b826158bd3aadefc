"""Putting things on the page, for a person or for a headless run."""

import html
import inspect
from base64 import b64encode
from collections.abc import Iterable, Sequence
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer


def is_watched() -> bool:
    """Whether a person has the notebook open. papermill and nbval offer no keyboard."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


def publish(text: str, markup: str) -> None:
    """HTML where it can be shown, and plain text elsewhere."""
    if get_ipython():
        display({"text/plain": text, "text/html": markup}, raw=True)
    else:
        print(text)


def picture(png: bytes) -> dict[str, Any]:
    return {"text/plain": "<figure>", "image/png": b64encode(png).decode()}


def show_banner(text: str) -> None:
    style = "background:#F0E442;color:#222;padding:.7em 1em;border-left:6px solid #222"
    publish(text, f'<div style="{style}">{html.escape(text)}</div>')


def show_source(objects: Iterable[Any]) -> None:
    """The code that really runs, highlighted, under the name of its file."""
    formatter = HtmlFormatter(noclasses=True, prestyles="padding:.6em;color:#222;background:none")
    for item in objects:
        code = inspect.cleandoc("\n" + inspect.getsource(item))
        name = item.__module__.replace(".", "/") + ".py"
        heading = f"<small><code>{html.escape(name)}</code></small>"
        publish(code, heading + highlight(code, PythonLexer(), formatter))


def show_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers that are not whole get three decimals."""
    cells = [[f"{v:.3f}" if isinstance(v, float) else str(v) for v in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    text = "\n".join("  ".join(map(str.rjust, row, widths)) for row in [header, *cells])

    def line(row: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

    body = "".join(line(row, "td") for row in cells)
    publish(text, f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>")
