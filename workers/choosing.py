"""Loads every model: the one that the operator names, or the best of the defaults that works."""

import hashlib
import logging
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic

from app.ground.errors import Unavailable, UserError, reason_of
from app.ground.settings import settings
from workers import compute, hub
from workers.catalogue import Interface, Model, Role, models_for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chosen(Generic[Interface]):
    """`label` is stored with every result: the model's name and the start of its checksum."""

    name: str
    title: str
    label: str
    model: Interface


def choose(role: Role[Interface], named: str | None = None) -> Chosen[Interface]:
    """`named`, or else the setting with the role's name, is a model's name or a path to weights."""
    if named := named or getattr(settings(), role.name, None):
        chosen = load(models_for(role).get(named) or _own(role, Path(named)))
    else:
        chosen = next(those_that_work(defaults_for(role).values()))
    # A model that torch does not run says itself where it is.
    _announce(role.name, chosen.label, getattr(chosen.model, "device_name", compute.device_name()))
    return chosen


def defaults_for(role: Role[Interface]) -> dict[str, Model[Interface]]:
    if (public := settings().public_models) is None:
        public = compute.device().type == "cuda"
    wanted = ("always", "on a GPU") if public else ("always",)
    return {name: model for name, model in models_for(role).items() if model.default in wanted}


def those_that_work(models: Iterable[Model[Interface]]) -> Iterator[Chosen[Interface]]:
    """Whatever stops a model that we have never run, it is passed over."""
    for model in models:
        must_compete = model.role.self_check and not model.run_with_real_weights
        try:
            yield load(model, _measured(model.role)) if must_compete else load(model)
        except UserError as error:
            if model.run_with_real_weights:
                raise
            log.info("Not using %s: %s", model.title, error)


@cache
def load(model: Model[Interface], rival: Model[Interface] | None = None) -> Chosen[Interface]:
    """It must pass its role's self-check, and do no worse there than the rival."""
    try:
        weights, label = _weights_of(model)
        # Not before it is needed: a model that is known to fail is never opened again.
        opened = cache(lambda: _resolved(model.loader)(weights))
        if error := _error(model.role, label, opened):
            allowed = model.role.worst_error
            if rival:
                allowed = _error(rival.role, _weights_of(rival)[1], lambda: load(rival).model)
            if not error <= allowed:
                raise Unavailable(
                    f"{model.title} failed its self-check: error {error:.2f} > {allowed:.2f}"
                )
        return Chosen(model.name, model.title, label, opened())
    except UserError:
        raise
    except Exception as problem:  # each library has errors of its own for a file that it rejects
        raise Unavailable(f"{model.title} could not be loaded: {reason_of(problem)}") from problem


def unchecked(model: Model[Interface]) -> Interface:
    """For measuring a model, even one that would fail its self-check."""
    opened: Interface = _resolved(model.loader)(_weights_of(model)[0])
    return opened


def _error(role: Role[Interface], label: str, opened: Callable[[], Interface]) -> float:
    """The self-check's result, which is kept for these weights, this device and this version."""
    if role.self_check is None:
        return 0
    circumstances = f"{role.self_check} {compute.device_name()} {version('deepangel')}"
    name = f"{label}-{hashlib.sha256(circumstances.encode()).hexdigest()[:8]}"
    kept = hub.own_folder() / "self-checks" / name
    with suppress(OSError, ValueError):
        return float(kept.read_text())
    error = float(_resolved(role.self_check)(opened()))
    with suppress(OSError):  # a folder of models may be read-only
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(str(error))
    return error


def _weights_of(model: Model[Any]) -> tuple[Path, str]:
    if not model.is_installed:
        raise Unavailable(f"{model.needs_package} is not installed")
    weights = model.shipped or model.downloads[0].fetch()
    if not weights.is_file():
        raise Unavailable(f"There are no weights at {weights}.")
    with weights.open("rb") as file:
        return weights, f"{model.name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"


def _own(role: Role[Interface], path: Path) -> Model[Interface]:
    """A file from `deepangel train`, or a folder that `save_pretrained` wrote."""
    if not (path.exists() or path.suffix):
        raise Unavailable(
            f"There is no {role.name} “{path}”. Choose from {', '.join(models_for(role))}, or give "
            "the path of your own weights."
        )
    name, weights = ("own", path / "model.safetensors") if path.is_dir() else ("custom", path)
    return replace(_measured(role), name=name, title=path.resolve().name, shipped=weights)


def _measured(role: Role[Interface]) -> Model[Interface]:
    return next(model for model in models_for(role).values() if model.run_with_real_weights)


def _resolved(name: str) -> Any:
    return pkgutil.resolve_name(f"workers.{name}")


@cache
def _announce(role: str, label: str, device: str) -> None:
    log.info("The %s is %s, on the %s.", role, label, device)
