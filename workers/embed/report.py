"""The lab's findings as sections of a report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.ground.templating import templates
from app.lab.plot import THUMBNAIL, Plot, Point
from app.media import encoding
from app.media.photos import Photo, Pixels
from app.reports.files import data_url
from app.reports.plots import plot_url
from app.reports.table import NOTHING, Table, decimal
from workers.arrays import Floats, resized
from workers.embed import figures, inversion
from workers.embed.collection import Collection
from workers.embed.encoders import Encoder
from workers.embed.explanation import LABEL_ALONE
from workers.embed.separation import PERMUTATIONS, Separation

# Below this, a cross-validated R² is too little to call an explanation.
EXPLAINS = 0.1
REGRESSORS = {"ridge": "ridge", "mlp": "MLP", "attention": "attention"}
AMPLIFIED = 128 // inversion.EPSILON


@dataclass(frozen=True)
class Section:
    name: str
    html: str
    table: Table


def thumbnail_of(view: Pixels) -> str:
    return data_url(encoding.jpeg(Photo(resized(view, (THUMBNAIL, THUMBNAIL))), 70))


def plot_of(pictures: Collection, encoder: Encoder, found: Separation) -> Plot:
    best = int(found.auc.argmax())
    finding = (
        f"The sets do not separate: the best of the first {len(found.auc)} components, "
        f"PC{best + 1}, has an AUC of {found.auc[best]:.2f}, and chance alone reaches "
        f"{found.chance_limit:.2f}."
    )
    if found.separating:
        degree = "clearly" if found.auc[best] >= 0.9 else "partly"
        finding = (
            f"The sets {degree} separate, best along PC{best + 1}, with an AUC of "
            f"{found.auc[best]:.2f} where chance alone reaches {found.chance_limit:.2f}."
        )
        finding += " The first two components show no separation." * (min(found.separating) > 1)
    each = zip(pictures.names, pictures.sides, found.coordinates, pictures.views, strict=True)
    return Plot(
        encoder=encoder.name,
        encoder_label=encoder.label,
        encoder_title=encoder.title,
        titles=pictures.titles,
        finding=finding,
        explained=tuple(found.explained[:2]),
        mean=found.mean.tolist(),
        directions=found.directions[:2].tolist(),
        points=[
            Point(name=name, side=int(side), x=at[0], y=at[1], thumbnail=thumbnail_of(view))
            for name, side, at, view in each
        ],
    )


def _section(name: str, table: Table, **context: object) -> Section:
    html = templates.get_template(f"lab/{name}.html").render(table=table, **context)
    return Section(name, html, table)


def on_separation(pictures: Collection, found: Separation) -> Section:
    data = pd.DataFrame({"explained": found.explained, "auc": found.auc, "p": found.p})
    data.insert(0, "component", data.index + 1)
    rows = [
        [f"PC{k}", f"{share:.1%}", decimal(auc, 2), decimal(p, 4)]
        for k, share, auc, p in data.itertuples(index=False)
    ]
    return _section(
        "separation",
        Table("Components", ["Component", "Variance", "AUC", "p"], rows, data),
        plot=plot_url(lambda figure: figures.components(figure, found), (8, 2.8)),
        permutations=PERMUTATIONS,
        skipped=pictures.skipped,
    )


def on_robustness(
    pictures: Collection, found: Separation, data: pd.DataFrame, places: dict[str, Floats]
) -> Section:
    header = ["Change", "Cosine to the original", *(f"AUC, PC{k + 1}" for k in found.studied)]
    rows = [
        [change, f"{cosine:.2f} ± {spread:.2f}", *(decimal(auc, 2) for auc in left)]
        for change, cosine, spread, *left in data.itertuples(index=False)
    ]
    lost = data["change"][data[f"auc_pc{found.leading + 1}"] <= found.chance_limit]
    return _section(
        "robustness",
        Table("After each change", header, rows, data),
        plot=plot_url(lambda figure: figures.changed(figure, pictures, found, places), (8, 2.4)),
        found=found,
        lost=lost.tolist(),
    )


def on_explanation(
    pictures: Collection, found: Separation, data: pd.DataFrame, coefficients: Floats
) -> Section:
    columns = [(k + 1, model) for k in found.studied for model in REGRESSORS]
    rows = []
    for name, part in data.groupby("descriptor", sort=False):
        scores = part.set_index(["component", "regressor"])["r2"]
        rows.append([str(name), *(decimal(scores.get(column), 2) for column in columns)])
    header = ["Descriptor", *(f"PC{k} {REGRESSORS[model]}" for k, model in columns)]
    tried = data[data["descriptor"] != LABEL_ALONE]
    return _section(
        "explanation",
        Table("Cross-validated R²", header, rows, data),
        best=tried.loc[tried.groupby("component")["r2"].idxmax()].to_dict("records"),
        regressors=REGRESSORS,
        explains=EXPLAINS,
        plot=plot_url(lambda figure: figures.orders(figure, pictures, coefficients), (8, 5)),
    )


def on_inversion(
    pictures: Collection, found: Separation, moved: Sequence[inversion.Moved]
) -> Section:
    data = pd.DataFrame(
        [(one.method, pictures.names[one.picture], one.displacement, one.psnr) for one in moved],
        columns=["method", "picture", "displacement", "psnr"],
    )
    grouped = data.groupby("method", sort=False)
    means, spreads, psnr = (
        grouped["displacement"].mean(),
        grouped["displacement"].std(),
        grouped["psnr"].mean(),
    )
    direct = means[inversion.DIRECT]
    ratios = {name: decimal(x / direct, 2) if direct > 0 else NOTHING for name, x in means.items()}
    rows = [
        [name, f"{decimal(means[name], 2)} ± {spreads[name]:.2f}", ratio, f"{psnr[name]:.1f} dB"]
        for name, ratio in ratios.items()
    ]
    shown = {moved[0].picture, moved[-1].picture}
    return _section(
        "inversion",
        Table(
            "Movement towards the other set",
            ["Steered by", "Displacement", "Ratio", "PSNR"],
            rows,
            data,
        ),
        component=found.leading + 1,
        direct=direct,
        ratio=ratios[inversion.ENSEMBLE],
        pictures=len(moved) // len(means),
        epsilon=inversion.EPSILON,
        amplified=AMPLIFIED,
        examples=[
            (one, pictures.names[one.picture], _triptych(pictures.views[one.picture], one.after))
            for one in moved
            if one.picture in shown and one.method in (inversion.DIRECT, inversion.ENSEMBLE)
        ],
        plot=plot_url(lambda figure: figures.paths(figure, pictures, found, moved), (8, 3)),
    )


def _triptych(before: Pixels, after: Pixels) -> str:
    difference = (128 + AMPLIFIED * (after.astype(int) - before)).clip(0, 255).astype(np.uint8)
    return data_url(encoding.jpeg(Photo(np.hstack([before, after, difference])), 95))
