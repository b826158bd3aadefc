"""One table of boxes, for predictions and ground truth, for one image or many."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from helpers.boxes.geometry import area
from helpers.runtime.device import send

Column = Tensor | np.ndarray | Sequence[Any]


class Detections:
    """N rows, a box each. Columns may be given as lists; `Detections()` is the empty table.

    boxes      (N, 4) xyxy in pixels
    class_ids  (N,)   0 unless given
    scores     (N,)   1 unless given, as for ground truth
    image_ids  (N,)   the image that the row belongs to, counted from 0
    difficult  (N,)   VOC's flag: finding this object earns nothing and missing it costs nothing
    crowd      (N,)   COCO's flag: a region of many objects, inside which detections are ignored
    areas      (N,)   what COCO's size classes go by: the box's area unless a file states another
    """

    def __init__(
        self,
        boxes: Column = (),
        class_ids: Column | None = None,
        scores: Column | None = None,
        image_ids: Column | None = None,
        difficult: Column | None = None,
        crowd: Column | None = None,
        areas: Column | None = None,
    ) -> None:
        boxes = torch.as_tensor(boxes) if len(boxes) else torch.as_tensor(boxes).reshape(0, 4)
        if boxes.ndim != 2 or boxes.shape[1] != 4:
            raise ValueError(f"boxes must have shape (N, 4), not {tuple(boxes.shape)}")
        self.boxes = boxes if boxes.dtype == torch.float64 else boxes.float()
        real = self.boxes.dtype
        self.class_ids = self._column("class_ids", class_ids, torch.long, 0)
        self.scores = self._column("scores", scores, real, 1)
        self.image_ids = self._column("image_ids", image_ids, torch.long, 0)
        self.difficult = self._column("difficult", difficult, torch.bool, False)
        self.crowd = self._column("crowd", crowd, torch.bool, False)
        self.areas = self._column("areas", area(self.boxes) if areas is None else areas, real, 0)

    def _column(self, name: str, values: Column | None, dtype: torch.dtype, default: int) -> Tensor:
        if values is None:
            return self.boxes.new_full((len(self),), default, dtype=dtype)
        column = torch.as_tensor(values, dtype=dtype, device=self.boxes.device)
        if column.shape != (len(self),):
            raise ValueError(f"{name} must have shape ({len(self)},), not {tuple(column.shape)}")
        return column

    def __len__(self) -> int:
        return self.boxes.shape[0]

    def __getitem__(self, rows: Column | slice | int) -> "Detections":
        """The rows picked by a mask, an index, indices or a slice."""
        is_one = isinstance(rows, int) or getattr(rows, "ndim", None) == 0
        rows = torch.as_tensor(rows).reshape(1) if is_one else rows
        if isinstance(rows, Tensor) and rows.dtype == torch.bool and rows.shape == (len(self),):
            rows = rows.nonzero()[:, 0]  # once, and not again for each column
        return self._mapped(lambda column: column[rows])

    def _mapped(self, change: Callable[[Tensor], Tensor]) -> "Detections":
        """The same change to every column keeps them in step, so nothing is checked again."""
        table = object.__new__(Detections)
        vars(table).update({name: change(column) for name, column in vars(self).items()})
        return table

    def __iter__(self) -> Any:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        header = f"{'image':>5} {'class':>5} {'score':>6} " + " ".join(
            f"{name:>7}" for name in ("x1", "y1", "x2", "y2")
        )
        lines = [
            f"{int(row.image_ids):5} {int(row.class_ids):5} {float(row.scores.detach()):6.2f} "
            + " ".join(f"{value:7.1f}" for value in row.boxes[0].tolist())
            for row in self[:12]
        ]
        more = [f"... {len(self)} rows in all"] if len(self) > 12 else []
        return "\n".join([header, *lines, *more])

    def replace(self, **columns: Column) -> "Detections":
        """A copy with some columns changed. New boxes get new areas."""
        stale: dict[str, Any] = {"areas": None} if "boxes" in columns else {}
        return Detections(**vars(self) | stale | columns)

    def to(self, device: torch.device | str) -> "Detections":
        return self._mapped(lambda column: send(column, device))

    def in_image(self, image_id: int) -> "Detections":
        return self[self.image_ids == image_id]

    def best_first(self) -> "Detections":
        """Sorted by falling score. Ties keep their order, so results never depend on luck."""
        return self[self.scores.argsort(descending=True, stable=True)]

    @property
    def counted(self) -> Tensor:
        """(N,) the objects that a detector must find."""
        return ~self.difficult & ~self.crowd

    def groups(self) -> Tensor:
        """(N,) one number per row, equal for rows of the same image and class."""
        return (self.image_ids << 32) + self.class_ids

    @staticmethod
    def join(tables: Sequence["Detections"]) -> "Detections":
        """All the rows of several tables, in order."""
        if len(tables) < 2:
            return tables[0] if tables else Detections()
        names = vars(tables[0])
        return Detections(**{name: torch.cat([vars(t)[name] for t in tables]) for name in names})
