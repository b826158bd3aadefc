"""Run the notebooks headless, publish their outputs, or check that the pairs agree."""

import argparse
import io
import json
import sys
from base64 import b64decode, b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import jupytext
import nbformat
import papermill
from nbformat import NotebookNode
from PIL import Image
from traitlets.config import Config

from helpers.runtime.files import replacing
from helpers.runtime.paths import runs_folder
from tools.set_up import is_up_to_date

ROOT = Path(__file__).resolve().parents[1]
LARGEST_NOTEBOOK = 1_500_000  # bytes
LARGEST_PNG = 200_000
KEPT_METADATA = ("tags", "jupyter")


def sources(prefix: str = "") -> list[Path]:
    found = sorted((ROOT / "notebooks").glob(f"{prefix}*.py"))
    if not found:
        sys.exit(f"error: no notebook's name starts with {prefix!r}.")
    return found


def run(source: Path, profile: str | None) -> dict[str, object]:
    """Execute a notebook's source into runs/<name>/, and return its results."""
    folder = runs_folder(ROOT).resolve() / source.stem
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").unlink(missing_ok=True)
    executed = folder / f"{source.stem}.ipynb"
    notebook = jupytext.read(source)
    del notebook.metadata["jupytext"]  # this copy has no pair
    nbformat.write(notebook, executed)
    parameters = {"profile": profile} if profile else {}
    try:
        with TemporaryDirectory() as sockets:  # private to this user, unlike an open port
            config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
            papermill.execute_notebook(
                executed, executed, parameters, progress_bar=False, cwd=ROOT, config=config
            )
    except papermill.PapermillExecutionError as error:
        sys.exit(f"error: {error.ename}: {error.evalue}\nThe failing cell is in {executed}.")
    return json.loads((folder / "results.json").read_text())


def run_all(paths: list[Path], profile: str | None) -> list[str]:
    """Returns the names of the notebooks that used stand-in data."""
    stand_ins = []
    for source in paths:
        print(f"{source.stem:<32}", end="", flush=True)
        results = run(source, profile)
        print(f"{results['seconds']:>6.0f} s  {results['profile']}, {results['data']} data")
        if results["data"] == "stand-in":
            stand_ins.append(source.stem)
    print(f"Notebooks that used stand-in data: {', '.join(stand_ins) or 'none'}")
    return stand_ins


def publish(source: Path) -> None:
    """Put the outputs of the latest run, and nothing else of it, into the committed notebook."""
    executed = nbformat.read(runs_folder(ROOT) / source.stem / f"{source.stem}.ipynb", 4)
    ran = [cell for cell in executed.cells if "injected-parameters" not in cell.metadata["tags"]]
    notebook, count = jupytext.read(source), 0
    for index, (cell, result) in enumerate(zip(notebook.cells, ran, strict=True)):
        cell.id = f"cell-{index}"
        cell.metadata = {key: cell.metadata[key] for key in KEPT_METADATA if key in cell.metadata}
        if cell.cell_type == "code":
            cell.execution_count = count = count + 1
            cell.outputs = _merge_streams(result.outputs)
            for output in cell.outputs:
                _shrink_photo(output.get("data", {}))
                if "execution_count" in output:
                    output.execution_count = count
    notebook.metadata["jupytext"].pop("text_representation", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    with replacing(source.with_suffix(".ipynb")) as file:
        file.write(nbformat.writes(nbformat.from_dict(notebook)).encode() + b"\n")


def _shrink_photo(data: dict[str, str]) -> None:
    """A figure this large holds photos, which JPEG stores in a fifth of the space."""
    if len(data.get("image/png", "")) > LARGEST_PNG:
        figure = Image.open(io.BytesIO(b64decode(data.pop("image/png"))))
        figure.convert("RGB").save(jpeg := io.BytesIO(), "jpeg", quality=90, subsampling=0)
        data["image/jpeg"] = b64encode(jpeg.getvalue()).decode()


def _merge_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    merged: list[NotebookNode] = []
    for output in outputs:
        if merged and output.get("name") == merged[-1].get("name") == "stdout":
            merged[-1].text += output.text
        else:
            merged.append(output)
    return merged


def _tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def pair_problems(source: Path) -> list[str]:
    """Compares contents: jupytext itself goes by timestamps, which git does not keep."""
    paired = source.with_suffix(".ipynb")
    if not paired.exists():
        return [f"{paired.name} is missing"]
    text, notebook = jupytext.read(source), nbformat.read(paired, 4)
    cells = [[(c.cell_type, c.source, _tags(c)) for c in each.cells] for each in (text, notebook)]
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    checks = {
        f"differs from {source.name}": cells[0] != cells[1],
        "needs `make set-up`": not is_up_to_date(notebook, source.stem),
        "holds widget state": "widgets" in notebook.metadata,
        "holds an error or a warning": any(
            "ename" in o or o.get("name") == "stderr" for o in outputs
        ),
        "names a local path": str(ROOT) in json.dumps(outputs),
        "is over 1.5 MB": paired.stat().st_size > LARGEST_NOTEBOOK,
    }
    return [f"{paired.name} {problem}" for problem, is_present in checks.items() if is_present]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["run", "publish", "check"])
    parser.add_argument("prefix", nargs="?", default="", help="such as 05; all if left out")
    parser.add_argument("--profile", choices=["smoke", "laptop", "full"])
    arguments = parser.parse_args()
    paths = sources(arguments.prefix)
    if arguments.action == "run":
        run_all(paths, arguments.profile)
    elif arguments.action == "publish":
        if run_all(paths, "laptop"):
            sys.exit("error: nothing was published, because published outputs need real data.")
        for source in paths:
            publish(source)
    elif problems := [problem for source in paths for problem in pair_problems(source)]:
        sys.exit("\n".join([*problems, "`make publish NB=<number>` rewrites a notebook."]))
    else:
        print(f"{len(paths)} notebooks agree with their sources.")


if __name__ == "__main__":
    main()
