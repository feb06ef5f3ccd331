"""Every table, so that any feature can query without importing another."""

import pkgutil
from importlib import import_module

from app.tables.base import Base

# A foreign key needs its table to be known, whichever module is asked for first.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

metadata = Base.metadata
