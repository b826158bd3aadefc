"""Text, numbers, JSON, YAML and XML, with limits that turn a monstrous file into a message."""

import json
import math
from pathlib import Path
from typing import Any

import yaml
from lxml import etree

from helpers.errors import FileError

MEGABYTE = 2**20
LARGEST_LABEL_FILE, LARGEST_YAML = 16 * MEGABYTE, MEGABYTE
LARGEST_LIST, LARGEST_JSON = 256 * MEGABYTE, 2048 * MEGABYTE
DEEPEST_YAML = 32  # XML's limit, 256, is its parser's own


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise FileError(path, f"is larger than the limit of {limit // MEGABYTE} MB.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error


def read_lines(path: Path, limit: int = LARGEST_LABEL_FILE) -> list[tuple[int, str]]:
    """The lines that are not blank, trimmed, each with its number."""
    try:
        lines = read_bytes(path, limit).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise FileError(path, "is not UTF-8 text. Save it again as UTF-8.") from error
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def number(text: str) -> float:
    """With a decimal point or a decimal comma. Raises ValueError, naming the text."""
    try:
        if math.isfinite(value := float(text.replace(",", ".").replace("−", "-"))):
            return value
    except ValueError:
        pass
    raise ValueError(f"{text[:40]!r} is not a number")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path, LARGEST_JSON))
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}.") from error


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so classes called no, 010 or 1.0 keep their names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value if isinstance(key.value, str) else None)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    content, depth = read_bytes(path, LARGEST_YAML), 0
    try:
        for event in yaml.parse(content, _TextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_YAML:
                raise FileError(path, f"is nested deeper than the limit of {DEEPEST_YAML}.")
        return yaml.load(content, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise FileError(path, f"is not valid YAML: {error.problem}.", line) from error
    except yaml.YAMLError as error:
        raise FileError(path, "is not UTF-8 text. Save it again as UTF-8.") from error


def read_xml(path: Path) -> Any:
    """The root element. Entities are never expanded, so a file cannot reach out or swell."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(read_bytes(path, LARGEST_LABEL_FILE), parser)
    except etree.XMLSyntaxError as error:
        raise FileError(path, f"is not valid XML: {error.msg}.", error.lineno) from error
    for entity in root.iter(etree.Entity):
        raise FileError(path, f"uses the entity {entity.text}. Write it out.", entity.sourceline)
    return root
