"""Token usage in a place that we do not know. Skipping it would lose a call without a trace."""

import re
from typing import Any

from llmbill.usage.node import unquoted

_KINDS = "input|output|prompt|completion|total|cached|candidates|generated|in|out|used"
_COUNTER = re.compile(
    rf"(?<!max)(?<!max_)(?:(?:{_KINDS})_?tokens?(?:_?count)?|tokens?_?(?:{_KINDS}))$|^(?:token_?count|tokens)$",
    re.IGNORECASE,
)
_USAGE = re.compile(r"^(?:tokens|token_?(?:usage|counts?))$", re.IGNORECASE)
# What is sent to a model may well quote a usage object.
_CONTENT = ("content", "contents", "messages", "text", "arguments", "tools", "delta", "context_management")
_COUNT_REPLIES = (
    {"input_tokens", "context_management", "object"},
    {"totalTokens", "totalBillableCharacters", "promptTokensDetails", "cachedContentTokenCount"},
)


def find(value: Any, path: str = "") -> str | None:
    """The path of the first token count in `value`."""
    value = unquoted(value)
    if type(value) is list:
        value = {str(n): item for n, item in enumerate(value)}
    if type(value) is not dict:
        return None
    if not path.endswith("usage.") and any(value.keys() <= keys for keys in _COUNT_REPLIES):
        return None
    for key, inner in value.items():
        if len(key) > 80 or key in _CONTENT:
            continue
        if _is_count(inner):
            if _COUNTER.search(key) or _USAGE.search(path[:-1].rpartition(".")[2]):
                return f"{path}{key}"
        elif found := find(inner, f"{path}{key}."):
            return found
    return None


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) or (type(value) is str and value.isdigit())
