"""A line of JSON, decoded only as far as billing needs. Prompts and replies are skipped, not parsed."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar

import msgspec
from msgspec import Raw, Struct, field

NOTHING = Raw()


class BadLineError(Exception):
    """The line cannot be read. The message gives the cause and the fix, and none of the line's text."""


class Node(Struct, gc=False):
    """A response, a stream event or a wrapper. Any JSON object fits, whatever the types of its fields."""

    may_have_extras: ClassVar[bool] = True  # False in a stand-in that has none of EXTRAS.

    type: Any = None
    object: Any = None
    id: Any = None
    model: Any = None
    usage: Raw = NOTHING

    # Where a wrapper holds a response.
    response: "Inner" = None
    message: "Inner" = None
    body: "Inner" = None
    result: "Inner" = None
    data: "Inner" = None
    kwargs: "Inner" = None
    interaction: "Inner" = None
    batch_result: "Inner" = None
    chat_get_completion: "Inner" = None
    model_output: "Inner" = field(default=None, name="modelOutput")

    # What a wrapper adds.
    request: "Inner" = None
    timestamp: Any = None
    ts: Any = None
    time: Any = None
    created_at: Any = None
    task_id: Any = None
    feature: Any = None
    tenant: Any = None
    metadata: Any = None
    tags: Any = None
    labels: Any = None
    provider: Any = None
    latency_ms: Any = None
    ttft_ms: Any = None
    request_id: Any = None
    stream_id: Any = None
    custom_id: Any = None
    key: Any = None
    status_code: Any = None
    processed_time: Any = None
    background_options: Any = None

    # Claude Code.
    session_id: Any = field(default=None, name="sessionId")
    cwd: Any = None
    git_branch: Any = field(default=None, name="gitBranch")
    agent_id: Any = field(default=None, name="agentId")
    total_cost_usd: Any = None

    # Anthropic.
    content: Raw = NOTHING
    stop_reason: Any = None
    stop_details: Any = None
    delta: Raw = NOTHING
    content_block: Raw = NOTHING

    # OpenAI, and the hosts that copy it.
    created: Any = None
    status: Any = None
    service_tier: Any = None
    choices: Raw = NOTHING
    output: Raw = NOTHING
    tools: Raw = NOTHING
    tool_usage: Any = None
    prompt_cache_options: Any = None
    prompt_filter_results: Raw = NOTHING
    content_filters: Raw = NOTHING
    x_groq: Any = None
    usage_breakdown: Any = None

    # Google, in the API's spelling and then the Python SDK's.
    usageMetadata: Raw = NOTHING
    modelVersion: Any = None
    responseId: Any = None
    createTime: Any = None
    usage_metadata: Raw = NOTHING
    model_version: Any = None
    response_id: Any = None
    create_time: Any = None
    candidates: Raw = NOTHING
    steps: Raw = NOTHING
    event_type: Any = None

    # The marks of formats that are read from a plain decoding.
    response_metadata: Any = None
    start_time: Any = field(default=None, name="startTime")
    schema_type: Any = field(default=None, name="schemaType")


# The fields that few lines have, and that change a call from outside its response.
EXTRAS = frozenset(
    [
        "metadata",
        "tags",
        "labels",
        "request",
        "provider",
        "latency_ms",
        "ttft_ms",
        "custom_id",
        "key",
        "batch_result",
        "processed_time",
        "model_output",
        "background_options",
    ]
)
Inner = Node | str | list[Raw] | int | float | bool | None
decode = msgspec.json.Decoder(Node).decode
_decode_list = msgspec.json.Decoder(list[Raw]).decode
decode_plain = msgspec.json.Decoder().decode
encode = msgspec.json.Encoder().encode


def to_node(value: dict[str, Any]) -> Node:
    return decode(encode(value))


def elements(text: bytes) -> Iterator[bytes]:
    return map(bytes, _decode_list(text))


def tidy(text: bytes) -> bytes:
    """Strict JSON from what Python and JavaScript write: NaN, or half of an emoji that was cut."""
    # As an empty object, NaN is no tag and no time, and where a count should be it is an error and not zero.
    value = json.loads(text.decode("utf-8-sig", "replace"), parse_constant=lambda _: {})
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def get(value: Any, *path: str) -> Any:
    """The value at `path` in plain JSON, or None."""
    for key in path:
        if type(value) is not dict:
            return None
        value = value.get(key)
    return value


def text(value: Any) -> str | None:
    """A name or an id. Anything long is content that stands in its place."""
    return value if type(value) is str and 0 < len(value) <= 500 else None


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def unquoted(value: Any) -> Any:
    """Databases and log shippers store objects as JSON strings."""
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        try:
            return decode_plain(value)
        except msgspec.DecodeError:
            pass
    return value
