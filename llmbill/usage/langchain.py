"""LangChain's AI messages. Input includes the cache, even for Claude."""

from collections.abc import Callable

from llmbill.calls import NO_USAGE, SUMMARY, Call
from llmbill.usage.counts import count, inclusive, split_modality
from llmbill.usage.node import Node, decode_plain, get, text, to_node

_OWN_IDS = ("run-", "lc_run-")


def has_usage(node: Node) -> bool:
    """Google's SDK uses the same key for other counts."""
    return b'"input_tokens"' in bytes(node.usage_metadata)


def read(node: Node, read_raw: Callable[[Node], Call | None]) -> Call | None:
    about = node.response_metadata
    # The vendor's own usage has the iterations and lifetimes that LangChain's summary drops.
    raw = {"usage": get(about, "token_usage") or get(about, "usage")}
    call = read_raw(to_node(raw | {"stop_reason": get(about, "stop_reason")})) if raw["usage"] else None
    if call is None:
        if has_usage(node):
            call = _summary(node)
        elif node.type in ("ai", "AIMessage") and get(about, "model_name"):
            call = Call([], rank=NO_USAGE)  # It was streamed without `stream_usage`.
        else:
            return None
    call.id = text(get(about, "id")) or text(get(about, "response_id")) or text(node.id)
    if call.id and call.id.startswith(_OWN_IDS) and node.type == "AIMessageChunk":
        call.id = None  # Chunks of one run share its id, and each holds only its own share of the counts.
    call.model = text(get(about, "model_name") or get(about, "model") or get(about, "model_id"))
    call.logged_provider = text(get(about, "model_provider"))
    call.tier = call.tier or text(get(about, "service_tier"))
    return call


def _summary(node: Node) -> Call:
    usage = decode_plain(node.usage_metadata)
    given, made = get(usage, "input_token_details"), get(usage, "output_token_details")
    # On these tiers LangChain puts the tier's name before each key.
    tier = next((name for name in ("priority", "flex") if get(given, name) is not None), None)

    def number(details: object, key: str) -> int:
        return count(get(details, f"{tier}_{key}") or get(details, key), f"usage_metadata's {key}")

    long = number(given, "ephemeral_1h_input_tokens")
    written = long + number(given, "ephemeral_5m_input_tokens") or number(given, "cache_creation")
    thinks = type(made) is dict and any(key.endswith("reasoning") for key in made)
    part = inclusive(
        number(usage, "input_tokens"),
        number(given, "cache_read"),
        written,
        long,
        number(usage, "output_tokens"),
        number(made, "reasoning") if thinks else None,
    )
    audio = split_modality(part, "audio", number(given, "audio"), 0, number(made, "audio"))
    return Call([part, *audio], tier=tier, rank=SUMMARY)
