"""The failures that llmbill expects, and explains without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LlmbillError(Exception):
    """The work could not be done. The message names the place, the cause and the fix."""


class UnpricedError(LlmbillError):
    """A call has no known price."""


class IncompleteWarning(UserWarning):
    """A result leaves out calls that could not be read or priced."""


def is_interrupt(error: Exception) -> bool:
    """DuckDB wraps Ctrl-C, or keeps only these words of it."""
    return (
        isinstance(error.__cause__ or error.__context__, KeyboardInterrupt)
        or str(error) == "Query interrupted"
    )


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers near spellings; empty if there are none."""
    near = get_close_matches(word, sorted(set(known)), n=3, cutoff=0.7)
    return f" Did you mean {' or '.join(near)}?" if near else ""
