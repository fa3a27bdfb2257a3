"""Token usage in a place that we do not know. Skipping it would lose a call without a trace."""

import re
from typing import Any

from llmbill.usage import tags
from llmbill.usage.node import BadLineError, get, unquoted

_KINDS = "input|output|prompt|completion|total|cached|candidates|generated|generation|in|out|used"
# Matched against a key's words, joined by underscores.
_COUNTER = re.compile(
    rf"(?:^|_)(?:(?:{_KINDS})_?(?:text_)?tokens?(?:_?count)?|tokens?_?(?:count_)?(?:{_KINDS}))$"
    r"|^(?:num_|n_)?(?:token_?count|tokens)$|^(?:prompt_)?eval_count$|_usage_tokens$"
    r"|(?:^|_)usage(?:_details)?_(?:input|output|prompt|completion)$"
)
_LIMIT = re.compile(r"(?:^|_)(?:max|min|budget|remaining|limit|ratelimit|rate_limits?)(?:_|$)")
# A response that was logged as text: an SDK object's repr, or a sentence with its counts.
_IN_TEXT = re.compile(r"\b(?:prompt|input|total)_?[tT]oken(?:s|_?[cC]ount)\\?['\"]? ?[=:] ?\d", re.ASCII)
# What is sent to a model may well quote a usage object.
_CONTENT = frozenset(("content", "contents", "text", "prompt", "input", "system", "instructions", "delta"))
_SETTINGS = frozenset(("arguments", "tools", "context_management"))
_USAGE_KEYS = ("usage", "usageMetadata", "usage_metadata")
_COUNT_REPLIES = (
    {"input_tokens", "context_management", "object"},
    {"totalTokens", "totalBillableCharacters", "promptTokensDetails", "cachedContentTokenCount"},
    {"total_tokens", "cached_content_token_count", "sdk_http_response"},
)


def may_hold(raw: bytes) -> bool:
    """A quick test, which spares most lines that are no call a full decoding."""
    return b"oken" in raw or b'"usage' in raw or b"eval_count" in raw or b"gen_ai." in raw or b"OKEN" in raw


def refuse(line: dict[str, Any]) -> None:
    if place := _find(line, "", "", quoted=False):
        raise BadLineError(
            f"holds token usage at {place[:200]}, where we do not look. "
            "Name its place with --map response=PATH, usage=PATH or input_tokens=PATH"
        )


def _find(value: Any, path: str, parent: str, *, quoted: bool) -> str | None:
    """The path of the first token count in `value`. In `quoted` content, only a whole response is one."""
    value = unquoted(value)
    if type(value) is str:
        if not quoted and "oken" in value and _IN_TEXT.search(value):
            raise BadLineError(f"holds token usage as text at {path[:-1][:200]}. Log the response as JSON")
        return None
    if type(value) is list:
        items = ((n, item) for n, item in enumerate(value) if type(item) in (dict, list, str))
        found = (_find(item, f"{path}{n}.", parent, quoted=quoted) for n, item in items)
        return next(filter(None, found), None)
    if type(value) is not dict:
        return None
    quoted = quoted or value.get("role") in ("user", "system", "tool", "developer")
    if quoted and not any(type(value.get(key)) is dict for key in _USAGE_KEYS):
        return None
    counted = int in map(type, value.values())
    if counted and "usage" not in parent and any(value.keys() <= keys for keys in _COUNT_REPLIES):
        return None
    if type(value.get("key")) is str and type(value.get("value")) is dict:  # An OpenTelemetry attribute.
        value = {value["key"]: get(value, "value", "intValue") or value["value"]}
    for key, inner in value.items():
        words = tags.words(key[:80])
        if key in _SETTINGS or _LIMIT.search(words):
            continue
        # A key may be a prompt, as in a cache of replies.
        place = path + (key if len(key) <= 80 and " " not in key and key.isascii() else "*")
        if type(inner) in (int, float) or (type(inner) is str and inner.isdigit()):
            if _COUNTER.search(words) or _COUNTER.search(f"{parent}_{words}"):
                return place
        else:
            # Bedrock and others keep counts in an object named `input`.
            content = words.rpartition("_")[2] in _CONTENT and type(inner) is not dict
            if deeper := _find(inner, f"{place}.", words, quoted=content):
                return deeper
    return None
