"""`vision audit`: what a dataset holds, what is wrong with it, and what leaks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from helpers.api.audit_page import PAGE_MARK, audit_page
from helpers.api.folders import holds_only, output_folder, refuse_inside
from helpers.audit import Findings, examine
from helpers.datasets.photo_set import problems_text
from helpers.datasets.source import complete_source, source_values
from helpers.datasets.splitting import LIST_FILES, clean_split, write_lists
from helpers.errors import CLEAN, LEAKING, UNREADABLE, require
from helpers.options import AuditOptions
from helpers.runtime.files import replacing, write_json


@dataclass(frozen=True, eq=False)
class Audit:
    findings: Findings
    json: Path
    html: Path
    split_folder: Path | None

    @property
    def status(self) -> int:
        """The command's exit status."""
        if self.findings.photos.export.problems:
            return UNREADABLE
        return LEAKING if self.findings.leaks else CLEAN

    def summary(self) -> str:
        findings, export = self.findings, self.findings.photos.export
        lines = [
            f"{export.format.upper()} format: {len(findings.photos):,} images, "
            f"{len(findings.photos.truth):,} boxes, {len(export.class_names):,} classes"
        ]
        for split in findings.splits:
            counts = findings.photos.splits.count(split), sum(findings.boxes_per_class(split))
            lines.append(f"  {split or 'no split'}: {counts[0]:,} images, {counts[1]:,} boxes")
        lines += [f"{note}: {count:,}" for note, count in export.note_counts().items()]
        if findings.leaks:
            lines.append(f"Held-out images that leak: {len(findings.leaking):,}")
        for (split, other, reason), count in findings.leak_counts().items():
            lines.append(f"  {split} against {other}, {reason}: {count:,}")
        if export.problems:
            lines.append(problems_text(export))
        elif not findings.leaks:
            lines.append("No problems, and no leaks between splits.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary()


def audit(root: str | Path, **flags: Any) -> Audit:
    """Examine a dataset, and write what was found. The keywords are those of `AuditOptions`."""
    options = AuditOptions(root=Path(root), **flags)
    source = complete_source(source_values(options))
    require(
        source.has_photos, f"--dataset {source.dataset} is generated: there is nothing to audit."
    )
    require(options.write_split or not options.val_fraction, "--val-fraction is for --write-split.")
    html = options.html or (options.json and options.json.with_suffix(".html"))
    _refuse_to_replace(options, html)
    findings = examine(source)
    export = findings.photos.export
    refuse_inside(export.data_folder, options.json, html, options.write_split)

    json = options.json or output_folder(None, "audit", export.data_folder) / "audit.json"
    html = html or json.with_suffix(".html")
    write_json(json, _content(findings))
    with replacing(html) as file:
        file.write(audit_page(findings).encode(errors="replace"))
    if split_folder := options.write_split:
        require(findings.photos.is_usable, f"{problems_text(export)}\nSo no split was written.")
        parts = clean_split(findings.photos, findings.relations, options.val_fraction)
        write_lists(split_folder, findings.photos, parts)
    return Audit(findings, json, html, split_folder)


def _refuse_to_replace(options: AuditOptions, html: Path | None) -> None:
    require(not html or html != options.json, "--json and --html name the same file.")
    for path, mark in ((options.json, b'"leaks"'), (html, PAGE_MARK.encode())):
        require(
            not path or holds_only(path, mark),
            f"{path} exists and is not from an audit. Choose another name.",
        )
    for name in LIST_FILES if options.write_split else ():
        require(
            not Path(options.write_split or "", name).exists(),
            f"{options.write_split} already holds {name}, which a run may rely on. "
            "Choose another folder.",
        )


def _content(findings: Findings) -> dict[str, Any]:
    photos, export = findings.photos, findings.photos.export
    boxes: list[list[list[float]]] = [[] for _ in photos.paths]
    truth = photos.truth
    columns = (
        truth.image_ids.tolist(),
        truth.class_ids.tolist(),
        truth.boxes.round(decimals=3).tolist(),
    )
    for image_id, class_id, box in zip(*columns, strict=True):
        boxes[image_id].append([class_id, *box])
    paths = [str(path) for path in photos.paths]
    return {
        "root": str(export.root),
        "format": export.format,
        "classes": export.class_names,
        "problems": [
            {"file": str(error.file), "line": error.line, "message": error.message}
            for error in export.errors()
        ],
        "repairs": export.note_counts(),
        "boxes_per_class": {s or "none": findings.boxes_per_class(s) for s in findings.splits},
        "lost_by_grid": findings.lost_by_grid(),
        "leaks": [
            {
                "image": paths[index],
                "matches": [paths[match] for match in matches],
                "reason": reason,
                "split": photos.splits[index],
                "matches_split": photos.splits[matches[0]],
            }
            for index, matches, reason in findings.leaks
        ],
        "images": [
            {"path": path, "split": split, "size": size, "boxes": rows}
            for path, split, size, rows in zip(
                paths, photos.splits, photos.sizes, boxes, strict=True
            )
        ],
    }
