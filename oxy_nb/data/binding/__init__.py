"""The one renderer of SQL templates, in which a value stays a value."""

from oxy_nb.data.binding.marks import Authored, Choice, Composed, marked
from oxy_nb.data.binding.sandbox import compose

__all__ = ["Authored", "Choice", "Composed", "compose", "marked"]
