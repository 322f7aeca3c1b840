"""Keeps an answer for the other files of a run, since an operator spans several."""

from collections.abc import Callable, Hashable
from copy import deepcopy
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from cpprewrite.semantics.project.view import Dependencies, Project, ProjectView

Answer = TypeVar("Answer")
# An edit makes a new project, so no answer outlives the text that it is about.
_KEPT: WeakKeyDictionary[Project, dict[Hashable, tuple[Any, Dependencies]]] = WeakKeyDictionary()


def shared(view: ProjectView, key: Hashable, work: Callable[[], Answer]) -> Answer:
    """The answer must hold no node and no term. Whoever gets it depends on what it rested on."""
    kept, key = _KEPT.setdefault(view._project, {}), (view._lookups.copy, key)
    if key not in kept:
        kept[key] = work(), deepcopy(view.dependencies)
    answer: Answer
    answer, needed = kept[key]
    for name, asked in vars(needed).items():
        getattr(view.dependencies, name).update(asked)
    return answer
