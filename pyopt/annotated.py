"""Reads annotations, whether Python keeps them as strings, as values or, from 3.14 on, as code that has yet to run."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

Owner = Callable[..., object]
"""A class or a function."""


def annotations_of(owner: Owner) -> Mapping[str, Any]:
    """Its own, not those of its bases. Some may be strings, which keeps importing a dialect cheap."""
    try:
        return getattr(owner, "__annotations__", {})
    except Exception:
        # One of them is wrong, or names what is not defined yet. As strings, they can be judged one by one, later.
        if sys.version_info >= (3, 14):
            import annotationlib

            return annotationlib.get_annotations(owner, format=annotationlib.Format.STRING)
        raise


def annotation_of(owner: Owner, name: str) -> Any:
    """The value of one annotation, or None if `name` has none."""
    annotation = annotations_of(owner).get(name)
    while isinstance(annotation, str):
        annotation = _evaluated(annotation, owner.__module__)
    return annotation


def declared_names(owner: type) -> list[str]:
    """What a class annotates for its instances."""
    return [name for name, annotation in annotations_of(owner).items() if "ClassVar" not in str(annotation)]


@cache
def _evaluated(annotation: str, module: str) -> Any:
    return eval(annotation, vars(sys.modules[module]))
