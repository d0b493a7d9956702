"""Loading a folder whose files each declare something of their own, so that no list of them is kept."""

import importlib
import pkgutil
from types import ModuleType


def import_each(package: ModuleType) -> None:
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
