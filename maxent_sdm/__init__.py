"""Maximum entropy species distribution models with sample selection bias correction.

The names in `__all__` are the public interface, and keep working in later releases. The submodules are not part of it.
"""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

from maxent_sdm.version import __version__ as __version__

if TYPE_CHECKING:
    from maxent_sdm.api import (
        check,
        compare,
        evaluate,
        export,
        extent,
        fit,
        niche,
        predict_maps,
        predict_sites,
        report,
        selection_bias,
        simulate,
    )
    from maxent_sdm.errors import InputError, RunError
    from maxent_sdm.estimator import MaxentEstimator, SpatialFolds
    from maxent_sdm.settings.settings import Settings

__all__ = [
    "InputError",
    "MaxentEstimator",
    "RunError",
    "Settings",
    "SpatialFolds",
    "check",
    "compare",
    "evaluate",
    "export",
    "extent",
    "fit",
    "niche",
    "predict_maps",
    "predict_sites",
    "report",
    "selection_bias",
    "simulate",
]

_HOMES = {
    "InputError": "errors",
    "RunError": "errors",
    "MaxentEstimator": "estimator",
    "SpatialFolds": "estimator",
    "Settings": "settings.settings",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    """Without scikit-learn the estimator is left out, since `help` would fail on it."""
    has_estimator = importlib.util.find_spec("sklearn") is not None
    return [*(name for name in __all__ if has_estimator or _HOMES.get(name) != "estimator"), "__version__"]
