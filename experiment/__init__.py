"""The study model. This package imports no web, database or numerical code."""

from .causal.network import Link, Network
from .causal.query import Query
from .config.yaml_document import StudyError
from .content.wording import default_wording
from .errors import InputError, format_suggestion
from .study.loader import load_study
from .study.scaffold import new_study
from .study.study import Study

__all__ = [
    "InputError",
    "Link",
    "Network",
    "Query",
    "Study",
    "StudyError",
    "default_wording",
    "format_suggestion",
    "load_study",
    "new_study",
]
