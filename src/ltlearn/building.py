"""Objects from config nodes. A constructor is also given whichever known values its signature names."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from hydra.errors import HydraException
from hydra.utils import instantiate

from ltlearn.errors import UserError

Spec = Mapping[str, Any]


def factory(name: str, spec: Spec, known: Mapping[str, Any] | None = None) -> partial[Any]:
    """The node's `_target_` with its settings and the `known` values that it asks for, not yet called."""
    if not isinstance(spec, Mapping) or "_target_" not in spec:
        raise UserError(f"{name} must be a config with a _target_, not {spec!r}.")
    try:
        target = instantiate(spec, _partial_=True, _convert_="all")
    except HydraException as error:
        raise UserError(f"{name}: cannot load {spec['_target_']}: {_root_cause(error)}") from error
    known = known or {}
    return partial(target, **{key: known[key] for key in missing_arguments(target) if key in known})


def missing_arguments(target: partial[Any]) -> list[str]:
    # Hydra's own kind of partial is not merged into one that wraps it.
    keys = missing_arguments(target.func) if isinstance(target.func, partial) else parameter_names(target.func)
    return [key for key in keys if key not in target.keywords]


def parameter_names(function: Any) -> list[str]:
    """A class that passes `**options` on also takes what its base class does."""
    parameters = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    names = [each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    passes_on = inspect.isclass(function) and any(each.kind == each.VAR_KEYWORD for each in parameters)
    return names + parameter_names(function.__base__) if passes_on and function.__base__ is not object else names


def call(name: str, target: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call a constructor, blaming the config node `name` for the arguments that it refuses."""
    try:
        return target(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name}: {error}") from error


def build(name: str, spec: Spec | None, known: Mapping[str, Any] | None = None) -> Any:
    """The object that a node describes: None for an empty node, a factory for one marked `_partial_`."""
    if spec is None or spec == {}:
        return None
    target = factory(name, spec, known)
    return target if spec.get("_partial_") else call(name, target)


def _root_cause(error: BaseException) -> str:
    return _root_cause(error.__cause__) if error.__cause__ else str(error).splitlines()[0]
