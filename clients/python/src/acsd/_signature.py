"""Between a Python call and the arguments of a tool call."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ._json import same


class Invocation:
    """One call of a function. ``args`` is what the model chose: every parameter but those to skip."""

    def __init__(self, bound: inspect.BoundArguments, skip: Collection[str]) -> None:
        bound.apply_defaults()
        self._bound = bound
        self._rest = next((p.name for p in bound.signature.parameters.values() if p.kind is p.VAR_KEYWORD), None)
        self._named = [name for name in bound.arguments if name not in skip and name != self._rest]
        extra = bound.arguments[self._rest] if self._rest else {}
        self._skipped = {name: value for name, value in extra.items() if name in skip}
        self.args = {name: value for name, value in extra.items() if name not in skip}
        self.args |= {name: bound.arguments[name] for name in self._named}

    def prepare(self, function: Callable[..., Any], allowed: Any) -> Callable[[], Any]:
        """Return the call with the allowed arguments. A transform that does not fit raises ValueError."""
        if not isinstance(allowed, Mapping) or not all(name in allowed for name in self._named):
            raise ValueError("the transform removes a parameter of the tool")
        extra = dict(allowed)
        for name in self._named:
            self._bound.arguments[name] = extra.pop(name)
        if self._rest:
            self._bound.arguments[self._rest] = extra | self._skipped
        elif extra:
            raise ValueError("the transform adds a parameter that the tool does not have")
        return lambda: function(*self._bound.args, **self._bound.kwargs)


def revive(original: Any, transformed: Any) -> Any:
    """Give a transformed value back the types that JSON lost: where it is unchanged, tuples, and models."""
    if isinstance(original, dict) and isinstance(transformed, dict):
        return {key: revive(original[key], item) if key in original else item for key, item in transformed.items()}
    if same(original, transformed):
        return original
    if type(original) in (list, tuple) and isinstance(transformed, list):
        # LangChain fails a tool, and may call it again, if its pair of content and artifact comes back as a list.
        return type(original)(map(revive, original, transformed) if len(original) == len(transformed) else transformed)
    if hasattr(original, "model_validate") and isinstance(transformed, dict):
        revived = original.model_validate(transformed, by_name=True)
        if not same(revived, transformed):
            raise ValueError("validation has changed the transformed value")
        return revived
    return transformed
