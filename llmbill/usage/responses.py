"""Telling one vendor's response from another's, and both from what is no call."""

import re

from msgspec import Raw

from llmbill.calls import NO_USAGE, PARTIAL, WHOLE, Call
from llmbill.usage import anthropic, gemini, langchain, openai
from llmbill.usage.counts import NO_COUNTS
from llmbill.usage.node import BadLineError, Node, decode_plain, encode, text, unquoted

_FINISHED = re.compile(rb'"finish_reason"\s*:\s*"|^\[\s*\]$')
# Anthropic's counts are disjoint, so any sign of OpenAI's inclusive ones decides.
_OPENAI_COUNTS = re.compile(
    rb'"(prompt_|completion_tokens|cached_tokens|reasoning_tokens|input_tokens?_details|cost_in_usd_ticks)'
    rb'|"duration"\s*,|"seconds".*"duration"'
)
_INCLUSIVE = re.compile(rb'"(prompt_tokens|completion_tokens|cached_tokens)"')


def read_marked(node: Node) -> Call | None:
    """A response that says what it is."""
    if node.object is not None:
        if node.object == "interaction":
            return gemini.read_interaction(node)
        if type(node.object) is str and node.object in openai.OBJECTS:
            call = openai.read(node)
            if is_chunk(node) and call.rank == WHOLE and not _FINISHED.search(bytes(node.choices) or b"[]"):
                call.rank = PARTIAL
            return call
    if node.response_metadata is not None or (node.usage_metadata and langchain.has_usage(node)):
        return langchain.read(node, read_unmarked)
    if node.usageMetadata or node.usage_metadata or node.modelVersion or node.model_version:
        is_gemini = node.usageMetadata or node.usage_metadata or node.candidates
        return gemini.read(node) if is_gemini else None
    return None


def read_unmarked(node: Node) -> Call | None:
    """A flat line, or an endpoint without a name for its response: the usage's own keys decide."""
    usage = bytes(node.usage)
    if usage[:1] == b'"':
        node.usage = Raw(usage := encode(unquoted(decode_plain(usage))))
    if usage[:1] != b"{" or len(usage) <= 4:
        answered = openai.is_image(node) or (len(node.choices) > 4 and node.model)
        return Call([], text(node.id), text(node.model), rank=NO_USAGE) if answered else None
    if b'"inputTokens"' in usage:
        return None  # Bedrock's is read from a plain decoding.
    if b'"total_input_tokens"' in usage:
        return gemini.read_interaction(node)
    if b'"promptTokenCount"' in usage or b'"prompt_token_count"' in usage:
        return gemini.read(node)
    claude = b'"cache_read_input_tokens"' in usage or b'"cache_creation' in usage
    if claude and b'"input_tokens"' in usage and not _INCLUSIVE.search(usage):
        return anthropic.read(node)
    if _OPENAI_COUNTS.search(usage) or b'"total_tokens"' in usage:
        return openai.read(node)
    if b'put_tokens"' in usage:
        return anthropic.read(node)
    if node.model:
        raise BadLineError(NO_COUNTS)
    return None


def is_chunk(node: Node) -> bool:
    return bool(node.object == "chat.completion.chunk")
