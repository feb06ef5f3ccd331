"""The site's features. Each declares its own routes, limits and chores."""

from importlib import import_module

from app.security import replies
from app.site import home
from app.web.feature import Feature

# The game comes first: routes are tried in order, and its routes are called most.
_NAMES = (
    "experiment accounts erase gallery stimuli analytics forensics lab spirits rehearsal "
    "operations acts"
)

FEATURES: list[Feature] = [import_module(f"app.{name}.feature").FEATURE for name in _NAMES.split()]
FEATURES.append(Feature(pages=[home.router], chores=[replies.forget_old]))
PAGES = [router for feature in FEATURES for router in feature.pages]
APIS = [router for feature in FEATURES for router in feature.apis]
