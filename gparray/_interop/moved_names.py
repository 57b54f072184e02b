"""Lets pickles that name the private modules of gparray 0.1.0 load.

Each module that is gone gets an empty stand-in in ``sys.modules``, which looks names up in their
present module. Newer pickles hold public names (see ``public_names``), so the table need not grow.
"""

import importlib
import sys
from functools import partial
from types import ModuleType

# For each present module, the old modules (under ``gparray``) whose objects it exports.
_MODULES = {
    "gparray": """
        _api _api.array _api.creation _api.data_types _api.elementwise _api.execution
        _api.gathering _api.host_copies _api.inspection _api.joining _api.manipulation _api.memory
        _api.methods _api.ranges _api.searching _api.sets _api.sorting _api.statistical _api.utility
        _api.numpy_names _api.numpy_names.arranging _api.numpy_names.comparing
        _api.numpy_names.convolution _api.numpy_names.copying _api.numpy_names.counting
        _api.numpy_names.covariance _api.numpy_names.distinct _api.numpy_names.einsum
        _api.numpy_names.histograms _api.numpy_names.interpolation _api.numpy_names.nan_reductions
        _api.numpy_names.padding _api.numpy_names.products _api.numpy_names.quantiles
        _api.numpy_names.ranges _api.numpy_names.stacking _engine _engine.profiling
    """,
    "gparray.fft": "_api.fourier _api.frequencies",
    "gparray.linalg": """
        _api.decompositions _api.norms _api.products _api.solving _api.numpy_names.least_squares
    """,
    "gparray.random": "_api.random _api.random.generator",
    "gparray.special": """
        _api.special _api.special.bessel _api.special.distributions _api.special.elementary
        _api.special.gamma _api.special.information _api.special.normal
    """,
    # These hold exceptions, which a job's stored result may be.
    "gparray._functions.arguments.dlpack": "_api.dlpack",
    "gparray._functions.arguments.host_data": "_api.host_data",
}
# Objects that did not go with the rest of their module.
_OBJECTS = {
    "_api.methods.NdarrayMethods": ("gparray", "Array"),
    "_api.numpy_names.products.norm": ("gparray.linalg", "norm"),
}


def _look_up(old_module: str, new_module: str, name: str) -> object:
    module, new_name = _OBJECTS.get(f"{old_module}.{name}", (new_module, name))
    found = vars(importlib.import_module(module)).get(new_name)
    if not callable(found):  # Tools that scan sys.modules ask for __file__, __path__ and the like.
        raise AttributeError(f"module 'gparray.{old_module}' has no attribute {name!r}")
    return found


def register_old_modules() -> None:
    for new_module, old_modules in _MODULES.items():
        for old_module in old_modules.split():
            stand_in = ModuleType(f"gparray.{old_module}")
            vars(stand_in)["__getattr__"] = partial(_look_up, old_module, new_module)
            sys.modules[stand_in.__name__] = stand_in
