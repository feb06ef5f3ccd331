"""Importing this module makes every table known."""

from importlib import import_module

from app.database import Base

FEATURES = (
    "accounts",
    "erase",
    "experiment",
    "forensics",
    "gallery",
    "jobs",
    "lab",
    "media",
    "operations",
    "spirits",
    "stimuli",
    "studies",
)
for module in ("keys", "throttle", *(f"{feature}.models" for feature in FEATURES)):
    import_module(f"app.{module}")

metadata = Base.metadata
