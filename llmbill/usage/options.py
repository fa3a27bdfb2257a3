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
_INPUTS, _OUTPUTS = ("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")
_READS, _THINKING = ("cache_read_tokens", "cached_tokens"), ("thinking_tokens", "reasoning_tokens")
_COUNTS = (*_INPUTS, *_OUTPUTS, *_READS, *_THINKING, "cache_write_tokens")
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


def moves_fields(paths: dict[str, str]) -> bool:
    """Whether `remap` can change a line, and not only read from it."""
    return not (paths.keys().isdisjoint(_COUNTS) and paths.keys().isdisjoint(_LINE_FIELDS))


def remap(line: dict[str, Any], paths: dict[str, str]) -> dict[str, str]:
    """Copy mapped fields to their usual places in `line`, and return the mapped tags and names."""
    values = {name: value for name, path in paths.items() if (value := _follow(line, path)) is not None}
    stated = {}
    counts = {name: values.pop(name) for name in _COUNTS if name in values}
    for name, value in values.items():
        if name == "timestamp" and times.parse(value) is None:
            raise BadLineError(f"{paths[name]} is not a time. Use ISO 8601, or epoch seconds or milliseconds")
        if name in _LINE_FIELDS:
            line[name] = unquoted(value)
        elif text := tags.value_of(value):
            stated[name] = text
    if counts:
        line["usage"] = _usage(counts, "embed" in str(stated.get("model") or line.get("model")))
    if "response" not in values and (counts or "usage" in values):
        # The user has said where the usage is, so the line is flat, whatever else it holds.
        for name in _OTHER_PLACES:
            line.pop(name, None)
    return stated


def _usage(counts: dict[str, Any], embedding: bool) -> dict[str, Any]:
    """Input includes the cache where one of OpenAI's names says so. Output includes thinking."""
    for names in (_INPUTS,) if embedding else (_INPUTS, _OUTPUTS):
        if counts.keys().isdisjoint(names):
            raise BadLineError(f"has some mapped counts, but no {names[0]}. Check --map {names[0]}=PATH")
    given, made, read, thinking = (
        next((counts[name] for name in names if name in counts), None)
        for names in (_INPUTS, _OUTPUTS, _READS, _THINKING)
    )
    written = counts.get("cache_write_tokens")
    if "prompt_tokens" in counts or "cached_tokens" in counts:
        return {
            "prompt_tokens": given,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
            "completion_tokens": made,
            "reasoning_tokens": thinking,
        }
    return {
        "input_tokens": given,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": made,
        "output_tokens_details": {"thinking_tokens": thinking},
    }


def _follow(value: Any, path: str) -> Any:
    """The value at a dotted path. A key may itself hold dots, and a number indexes a list."""
    value = unquoted(value)
    if type(value) is list:
        value = {str(n): item for n, item in enumerate(value)}
    if type(value) is not dict:
        return None
    if path in value:
        return value[path]
    end = -1
    while (end := path.find(".", end + 1)) >= 0:
        if (found := _follow(value.get(path[:end]), path[end + 1 :])) is not None:
            return found
    return None
