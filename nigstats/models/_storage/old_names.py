"""Where pickle finds the classes that files of formats 1 to 3 name by modules that are gone."""

import pkgutil
import sys
from types import ModuleType

# For each old module: its classes that files name, and what each is read as. Of a private class
# only the attributes are read, which `migrations` turns into plain values.
OLD_NAMES = {
    "nigstats.models.designs": {"Regressors": "types:SimpleNamespace"},
    "nigstats.models.formulas": {"Side": "types:SimpleNamespace"},
    "nigstats.models.multivariate": {"MultivariateNIGModel": "nigstats:MultivariateNIGModel"},
    "nigstats.models.multivariate_results": {"MultivariateResults": "nigstats:MultivariateResults"},
}


class _OldModule(ModuleType):
    """Imports a class only when a file asks for it."""

    def __getattr__(self, name: str) -> type:
        classes = OLD_NAMES[self.__name__]
        if name not in classes:
            raise AttributeError(name)
        return pkgutil.resolve_name(classes[name])


def register() -> None:
    """Make the old modules known. Pickle imports their package first, which calls this."""
    for name in OLD_NAMES:
        sys.modules[name] = _OldModule(name)
