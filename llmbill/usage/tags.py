"""The tags of a call. Content is never one: not by name, and not by length."""

from functools import lru_cache
from typing import Any

from llmbill.calls import Labels
from llmbill.usage.node import encode, unquoted

MAX_LENGTH = 200
MAX_TAGS = 256
_CONTENT = {
    *(
        "prompt",
        "prompts",
        "completion",
        "content",
        "contents",
        "text",
        "message",
        "messages",
        "input",
        "inputs",
    ),
    *("output", "outputs", "response", "reply", "answer", "question", "query", "system", "instructions"),
    *("body", "arguments", "thinking", "reasoning", "preview", "snippet", "transcript"),
}
_SECRETS = {"authorization", "password", "secret", "api_key", "apikey"}


@lru_cache(maxsize=4096)
def _allowed(name: str) -> bool:
    """`user_prompt` and `gen_ai.prompt` are content; `prompt_version` is not."""
    plain = "".join(
        "_" + c.lower() if c.isupper() and name[n - 1].islower() else c.lower() for n, c in enumerate(name)
    )
    plain = plain.replace(".", "_").replace("-", "_")
    return len(name) <= MAX_LENGTH and not any(
        f"_{plain}".endswith(f"_{word}") for word in _CONTENT | _SECRETS
    )


def value_of(value: Any) -> str:
    """A tag's text; empty if the value cannot be a tag."""
    kind = type(value)
    if kind is str:
        text: str = value
    elif kind is int or kind is float or kind is bool:
        text = str(value).lower().removesuffix(".0")
    elif kind is list:  # One combined group, so that the call's cost counts once.
        text = ",".join(sorted({value_of(item) for item in value if type(item) is not list} - {""}))
    else:
        return ""
    return text if len(text) <= MAX_LENGTH else ""


def collect(found: dict[str, str], holder: Any) -> None:
    """Add the tags in an object, or in a list of `name:value` strings. Those already found win."""
    if type(holder) is not dict:
        holder = _pairs(unquoted(holder))
    for name, value in holder.items():
        if name not in found and (text := value_of(value)) and _allowed(name) and len(found) < MAX_TAGS:
            found[name] = text


def _pairs(holder: Any) -> dict[str, Any]:
    if type(holder) is dict:
        return holder
    pairs: dict[str, list[str]] = {}
    for item in holder if type(holder) is list else ():
        if type(item) is str:
            name, _, value = item.partition("=" if "=" in item.partition(":")[0] else ":")
            pairs.setdefault(name.strip() if value else "tags", []).append(value.strip() or item)
    return pairs


def labels(found: dict[str, str]) -> Labels:
    task, feature, tenant = found.pop("task_id", ""), found.pop("feature", ""), found.pop("tenant", "")
    return task, feature, tenant, encode(dict(sorted(found.items()))).decode() if found else ""
