"""What the user says about lines that do not say it themselves: `--map`, `--set` and `--date`."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from llmbill.calls import UNDATED
from llmbill.errors import LlmbillError
from llmbill.periods import Period, month_of
from llmbill.usage import tags, times
from llmbill.usage.node import BadLineError, unquoted

STATED_FIELDS = ("provider", "model", "tier", "region")
# Mapped counts are disjoint, as Anthropic's are, except that `prompt_tokens` includes the cache.
_COUNTS = {
    "input_tokens": ("input_tokens",),
    "output_tokens": ("output_tokens",),
    "cache_read_tokens": ("cache_read_input_tokens",),
    "cache_write_tokens": ("cache_creation_input_tokens",),
    "thinking_tokens": ("output_tokens_details", "thinking_tokens"),
    "prompt_tokens": ("prompt_tokens",),
    "completion_tokens": ("completion_tokens",),
    "cached_tokens": ("cached_tokens",),
    "reasoning_tokens": ("reasoning_tokens",),
}
_LINE_FIELDS = ("response", "usage", "timestamp", "latency_ms", "ttft_ms", "request_id", "stream_id")
_OTHER_PLACES = ("type", "object", "response", "message", "body", "result")
_SPELLINGS = {"time": "timestamp", "ts": "timestamp"}


class ReadOptions(Struct, frozen=True):
    map: dict[str, str] = {}
    set: dict[str, str] = {}
    date: tuple[int, int] = (0, UNDATED)  # An instant and its grain.


def read_options(paths: Mapping[str, str], values: Mapping[str, str], date: Period | None) -> ReadOptions:
    if date and date.first and date.first != date.last and date != month_of(date.first):
        raise LlmbillError("--date takes one day or one month, such as 2026-12-03 or 2026-12.")
    for name, value in values.items():
        if name in (*_COUNTS, *_LINE_FIELDS, *_SPELLINGS, "id", "day", "week", "month"):
            raise LlmbillError(f"--set {name}: only tags, {', '.join(STATED_FIELDS)} can be set. See --date.")
        if not tags.value_of(value):
            raise LlmbillError(f"--set {name}: the value must have 1 to {tags.MAX_LENGTH} characters.")
    mapped = {_SPELLINGS.get(name, name): path for name, path in sorted(paths.items())}
    return ReadOptions(mapped, dict(sorted(values.items())), times.of_period(date))


def remap(line: dict[str, Any], paths: dict[str, str]) -> dict[str, str]:
    """Copy mapped fields to their usual places in `line`, and return the mapped tags and names."""
    values = {name: value for name, path in paths.items() if (value := _follow(line, path)) is not None}
    stated = {}
    counts: dict[str, Any] = {}
    for name, value in values.items():
        if name in _COUNTS:
            holder = counts
            for key in _COUNTS[name][:-1]:
                holder = holder.setdefault(key, {})
            holder[_COUNTS[name][-1]] = value
        elif name == "timestamp" and times.parse(value) is None:
            raise BadLineError(f"{paths[name]} is not a time. Use ISO 8601, or epoch seconds or milliseconds")
        elif name in _LINE_FIELDS:
            line[name] = unquoted(value)
        elif text := tags.value_of(value):
            stated[name] = text
    if counts:
        line["usage"] = counts
    if "response" not in values and (counts or "usage" in values):
        # The user has said where the usage is, so the line is flat, whatever else it holds.
        for name in _OTHER_PLACES:
            line.pop(name, None)
    return stated


def _follow(value: Any, path: str) -> Any:
    """The value at a dotted path. A key may itself hold dots, and a number indexes a list."""
    value = unquoted(value)
    if type(value) is list:
        value = {str(n): item for n, item in enumerate(value)}
    if type(value) is not dict:
        return None
    if path in value:
        return value[path]
    for end, character in enumerate(path):
        if character == "." and (found := _follow(value.get(path[:end]), path[end + 1 :])) is not None:
            return found
    return None
