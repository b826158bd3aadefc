"""Class names, from wherever a tool leaves them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from helpers.datasets.exports.parsing import read_json, read_lines, read_yaml
from helpers.errors import FileError, require

NAME_FILES = {"classes.txt", "classes.json", "notes.json", "_darknet.labels", "_classes.txt"}
NAME_FILES |= {"labels.txt", "names.txt"}
MOST_CLASSES = 25_000
Names = tuple[str, ...]


def holds_names(path: Path) -> bool:
    return path.name.lower() in NAME_FILES or path.suffix.lower() == ".names"


def given_names(classes: Sequence[str]) -> Names:
    """What --classes means: the names themselves, or one file that holds them."""
    if len(classes) == 1 and Path(classes[0]).is_absolute():
        names = read_names(Path(classes[0]))
        require(names, f"--classes {classes[0]} holds no class names.")
        return names
    return tuple(classes)


def read_names(path: Path) -> Names:
    """From a line per name, a YAML file or a JSON file. Empty if it holds none."""
    if path.suffix.lower() in (".yaml", ".yml"):
        settings = read_yaml(path)
        return names_in_settings(settings, path) if isinstance(settings, dict) else ()
    if path.suffix.lower() == ".json":
        return _names_in_json(read_json(path), path)
    lines = read_lines(path)
    for place, (line, _) in enumerate(lines):
        if line != lines[0][0] + place:
            raise FileError(path, "a blank line leaves the later ids in doubt.", line - 1)
    return tuple(name for _, name in lines)


def names_in_settings(settings: dict[str, Any], path: Path) -> Names:
    """From the `names` of a data.yaml, checked against its `nc`."""
    written = settings.get("names") or []
    if not isinstance(written, list | dict):
        raise FileError(path, "names must be a list, or a name for each id.")
    names = _in_order(written.items() if isinstance(written, dict) else enumerate(written), path)
    count = settings.get("nc")
    if names and count and count != str(len(names)):
        stated = count if isinstance(count, str) else "not a number"
        raise FileError(path, f"nc is {stated}, but there are {len(names)} names.")
    return names


def _names_in_json(content: Any, path: Path) -> Names:
    """A list of names, {id: name}, {name: id}, {name: {"classIndex": id}} or COCO's categories."""
    try:
        if isinstance(content, list):
            return _in_order(enumerate(content), path)
        if "categories" in content:
            return _in_order(((row["id"], row["name"]) for row in content["categories"]), path)
        if path.name.lower() == "notes.json":
            return ()
        if all(isinstance(value, str) for value in content.values()):
            return _in_order(content.items(), path)
        ids = (
            value["classIndex"] if isinstance(value, dict) else value for value in content.values()
        )
        return _in_order(zip(ids, content, strict=True), path)
    except (KeyError, TypeError, AttributeError) as error:
        raise FileError(path, "does not give each class name an id.") from error


def _in_order(pairs: Iterable[tuple[Any, Any]], path: Path) -> Names:
    pairs = list(pairs)
    if not all(isinstance(part, str | int) for pair in pairs for part in pair):
        raise FileError(path, "a class name is not plain text. Put it in quotes.")
    by_id = {str(class_id).strip(): str(name) for class_id, name in pairs}
    if missing := [index for index in range(len(pairs)) if str(index) not in by_id]:
        raise FileError(path, f"class ids must count from 0, and no name has the id {missing[0]}.")
    return tuple(by_id[str(index)] for index in range(len(pairs)))


def agreed_names(sources: dict[Path, Names]) -> Names:
    """The names that all the files give. Empty if there are none."""
    (first, names), *others = [pair for pair in sources.items() if pair[1]] or [(Path(), ())]
    for path, other in others:
        if other != names:
            raise FileError(
                path,
                f"gives the classes {_brief(other)}, but {first} gives {_brief(names)}. "
                "Name the right file with --classes.",
            )
    return names


def distinct(names: Sequence[str], ids: Iterable[object]) -> Names:
    """Figures are kept by name, so two classes with one name are told apart by their ids."""
    uses = Counter(names)
    pairs = zip(names, ids, strict=True)
    return tuple(name if uses[name] == 1 else f"{name} (id {id_})" for name, id_ in pairs)


def _brief(names: Names) -> str:
    return ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
