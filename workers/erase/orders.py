"""What a batch is asked to erase, and where each result goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from app.ground.errors import Conflict, Unreadable, UserError
from app.ground.objects import class_named
from app.ground.spreadsheets import read_rows
from app.ground.writing import Outputs
from app.media.listing import on_disk, photos_in, same_name, say_skipped, stem_of


@dataclass(frozen=True)
class Order:
    label: str
    photo: Path | None
    object: str | None = None
    mask: Path | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Place:
    """Where one order's files go."""

    outputs: Outputs
    result: str
    mask: str | None = None


def for_photos(paths: list[Path], wanted: str | None, outputs: Outputs) -> list[Order]:
    object_class = None if wanted is None else class_named(wanted)
    files = [
        file for path in paths for file in (_new_in(path, outputs) if path.is_dir() else [path])
    ]
    if not files:
        raise UserError("There are no pictures in that folder.")
    return [Order(str(file), file, object_class) for file in files]


def _new_in(folder: Path, outputs: Outputs) -> Iterator[Path]:
    for path in photos_in(folder):
        if outputs.is_result(path):
            say_skipped(path, "It is an earlier result of this command.")
        else:
            yield path


def in_manifest(manifest: Path, default_class: str | None) -> list[Order]:
    layouts = [{"file"}] if default_class else [{"file", "object"}, {"file", "mask"}]

    def beside(name: str | None) -> Path | None:
        return on_disk(manifest.parent / name.replace("\\", "/")) if name else None

    def order_for(line: int, row: dict[str, str]) -> Order:
        label = row.get("file", f"{manifest.name}, line {line}")
        wanted = None if "mask" in row else row.get("object", default_class)
        try:
            return Order(label, beside(row.get("file")), wanted, beside(row.get("mask")))
        except Unreadable as error:
            return Order(label, None, problem=str(error))

    rows = read_rows(manifest.read_bytes(), manifest.name, *layouts)
    orders = [order_for(line, row) for line, row in rows.items()]
    if not orders:
        raise UserError(f"{manifest.name} has no rows.")
    return orders


class Batch:
    """Names the outputs, and sees to it that none overwrites an input or another output."""

    def __init__(self, orders: list[Order], outputs: Outputs, file_format: str) -> None:
        self.outputs, self.file_format = outputs, file_format
        self.inputs = {path.resolve() for o in orders for path in (o.photo, o.mask) if path}
        self.first_with_stem = {same_name(stem_of(o.photo)): o for o in reversed(orders) if o.photo}

    def place_for(self, order: Order, *, with_mask: bool = True) -> Place:
        if order.photo is None:
            raise UserError(order.problem or "This row names no file.")
        stem = stem_of(order.photo)
        if (first := self.first_with_stem[same_name(stem)]) != order:
            raise Conflict(f"Its result would overwrite that of {first.label}. Rename one of them.")
        names = [f"{stem}.{self.file_format}", *[f"masks/{stem}.png"] * with_mask]
        if clash := self.inputs & {(self.outputs.folder / name).resolve() for name in names}:
            raise Conflict(f"Its result would overwrite {clash.pop()}. Choose another --out.")
        outputs = self.outputs.made_from(order.photo)
        outputs.check(*names)
        return Place(outputs, *names)
