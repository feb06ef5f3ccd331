"""Training the built-in models."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.ground.errors import UserError
from deepangel.commands.detect import Labelled
from deepangel.terminal import DataDir, override_settings

cli = typer.Typer(
    help="Train a built-in model. Run the same command again to resume.", no_args_is_help=True
)

Out = Annotated[Path, typer.Option(file_okay=False, help="The folder for checkpoints and weights.")]
Steps = Annotated[int, typer.Option(min=1)]
Seed = Annotated[int, typer.Option(min=0)]
Photos = Annotated[
    list[Path],
    typer.Argument(exists=True, file_okay=False, help="Name one twice to weigh it twice."),
]
DetectorKind = Literal["dinov2", "spec", "patchforensics", "wang2020", "grag2021"]
DETECTOR_STEPS = {
    "dinov2": 2500,
    "spec": 400,
    "patchforensics": 400,
    "wang2020": 700,
    "grag2021": 700,
}


@cli.command()
def masks(
    coco: Annotated[
        Path,
        typer.Argument(exists=True, file_okay=False, help="Holds train2017 and its annotations."),
    ],
    out: Out = Path("runs/masks"),
    steps: Steps = 2000,
    max_photos: Annotated[int, typer.Option(min=1, help="Each takes about 25 MB of disk.")] = 2000,
    seed: Seed = 0,
) -> None:
    """Train the mask head on COCO's instance masks."""
    from workers.segment.train import train_masks

    print(f"Use it with --segmenter {train_masks(coco, out, steps, seed, max_photos)}")


@cli.command()
def inpainter(
    folders: Photos,
    out: Out = Path("runs/inpainter"),
    steps: Steps = 5000,
    batch: Annotated[int, typer.Option(min=2)] = 16,
    seed: Seed = 0,
) -> None:
    """Train the inpainting GAN on folders of photos."""
    from workers.inpaint.train import train_inpainter

    print(f"Use it with --inpainter {train_inpainter(folders, out, steps, batch, seed)}")


@cli.command()
def detector(
    kind: DetectorKind,
    folder: Labelled,
    out: Annotated[Path | None, typer.Option(file_okay=False, help="[default: runs/KIND]")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="[default: as built in]")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Train on this generator alone.")] = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave this source out.")] = None,
    full: Annotated[bool, typer.Option("--full", help="The published network, for a GPU.")] = False,
    seed: Seed = 0,
) -> None:
    """Train a detector of generated pictures on a labelled folder."""
    from workers.detect.examples import chosen_examples
    from workers.detect.networks import BUILT_IN, PUBLISHED
    from workers.detect.train_dino import train_dino
    from workers.detect.train_traces import train_traces

    examples = chosen_examples(folder, only or (), without or ())
    out, steps = out or Path("runs") / kind, steps or DETECTOR_STEPS[kind]
    if kind == "dinov2":
        train_dino(folder, examples, out, steps, seed)
    else:
        train_traces((PUBLISHED if full else BUILT_IN)[kind], folder, examples, out, steps, seed)
    print(f"Measure it with: deepangel benchmark OTHER_FOLDER --weights {out} --detector {kind}")


@cli.command()
def localiser(
    folders: Photos,
    out: Out = Path("runs/localiser"),
    steps: Steps = 2000,
    samples: Annotated[int, typer.Option(min=1, help="Each takes 2 MB of disk.")] = 1800,
    seed: Seed = 0,
) -> None:
    """Train the erasure localiser on edits of unedited photos."""
    from workers.detect.train_localiser import train_localiser

    print(f"Use it with --weights {train_localiser(folders, out, steps, samples, seed).parent}")


@cli.command()
def denoiser(
    folders: Photos, out: Out = Path("runs/denoiser"), steps: Steps = 1200, seed: Seed = 0
) -> None:
    """Train the DnCNN behind the fingerprints."""
    from workers.detect.train_denoiser import train_denoiser

    print(f"Wrote {train_denoiser(folders, out, steps, seed)}")


@cli.command()
def conjurer(
    pairs: Annotated[
        Path | None,
        typer.Argument(
            exists=True, file_okay=False, help="With a manifest.csv, or _a and _b names."
        ),
    ] = None,
    originals: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="If PAIRS is what `erase` made of these."),
    ] = None,
    shares: Annotated[
        bool, typer.Option("--shares", help="The site's, where owners agreed.")
    ] = False,
    object_class: Annotated[str | None, typer.Option("--object", help="Only this class.")] = None,
    worst_rating: Annotated[int | None, typer.Option(min=1, max=5, help="1 is the best.")] = None,
    preset: Literal["cpu", "paper"] = "cpu",
    epochs: Annotated[int | None, typer.Option(min=1, help="[default: the preset's]")] = None,
    out: Out = Path("runs/conjurer"),
    seed: Seed = 0,
    data_dir: DataDir = None,
) -> None:
    """Train pix2pixHD from erased photos to their originals."""
    if bool(pairs) == shares:
        raise UserError("Give either a folder of pairs, or --shares.")
    override_settings(data_dir=data_dir)
    from app.ground.objects import class_named
    from app.servers.embedded import services
    from deepangel import training_pairs
    from workers.conjure.presets import PRESETS
    from workers.conjure.train import train_conjurer

    wanted = class_named(object_class) if object_class else None
    chosen = replace(PRESETS[preset], epochs=epochs or PRESETS[preset].epochs)
    with services() if shares else nullcontext():
        if pairs is None:
            listed = training_pairs.from_shares()
        elif originals:
            listed = training_pairs.beside_originals(pairs, originals)
        else:
            listed = training_pairs.in_folder(pairs)
        photos = training_pairs.read(training_pairs.filtered(listed, wanted, worst_rating))
        print(f"Use it with --conjurer {train_conjurer(photos, chosen, out, seed)}")
