"""What a response's wrappers, and the user, add to its call: time, tags, batch and timings."""

from typing import Any

from llmbill.calls import NAMED_TAGS, UNDATED, Call, Labels
from llmbill.usage import hosts, tags, times
from llmbill.usage.node import BadLineError, Node, get, text

_NO_LABELS: Labels = ("", "", "", "")
_FIELDS = ("provider", "model", "tier", "region", "id")


class Context:
    def __init__(self, date: tuple[int, int]) -> None:
        self.stated: dict[str, str] = {}  # From --map and --set.
        self._date = date
        self._last: tuple[Any, ...] = ()
        self._labels = _NO_LABELS

    def dress(self, call: Call, chain: tuple[Node, ...], own_tags: dict[str, str] | None = None) -> None:
        """`chain` runs from the line to the response. What stands further out wins."""
        line = chain[0]
        if call.grain == UNDATED and not times.stamp(call, line.timestamp):
            self._date_call(call, chain)
        holders: list[Any] = []
        for node in chain:
            if node.metadata or node.tags or node.labels or node.request:
                holders += _holders(node)
                _from_request(call, node)
            elif node.task_id is not None or node.feature is not None or node.tenant is not None:
                holders.append(_named(node))
            if (
                node.provider
                or node.custom_id is not None
                or node.key is not None
                or node.latency_ms is not None
                or node.ttft_ms is not None
                or node.batch_result
                or node.processed_time
                or node.model_output
            ):
                _from_wrapper(call, node, chain)
            elif node.background_options:
                _from_request(call, node)
        if call.model is None:
            call.model = next((name for node in reversed(chain) if (name := _asked_model(node))), None)
        elif call.provider == "bedrock" and own_tags is None:
            # The body has the model's plain name. Only the id in the request shows the region.
            asked = (name for node in chain if (name := _asked_model(node)) and hosts.bedrock_region(name))
            call.model = next(asked, call.model)
        if self.stated:
            self._state(call)
        # Neighbouring lines mostly share their tags, and comparing costs less than checking them again.
        key = (line.session_id, line.cwd, line.git_branch, line.agent_id, holders, own_tags, self.stated)
        if key != self._last:
            self._last, self._labels = key, self._label(line, holders, own_tags)
        call.labels = self._labels

    def _date_call(self, call: Call, chain: tuple[Node, ...]) -> None:
        given = [
            value
            for node in chain
            for value in (node.timestamp, node.ts, node.time, node.created_at)
            if value
        ]
        for value in given:
            if times.stamp(call, value):
                return
        response = chain[-1]
        own = response.created or response.createTime or response.create_time or chain[0].processed_time
        if not times.stamp(call, own):
            call.at, call.grain = self._date
            if call.grain == UNDATED and any(_looks_like_time(value) for value in given):
                raise BadLineError(
                    "its time is not ISO 8601 or epoch seconds or milliseconds. "
                    "Name another field with --map timestamp=PATH, or give --date"
                )

    def _state(self, call: Call) -> None:
        stated = self.stated
        call.set_provider = stated.get("provider")
        call.tier, call.region = stated.get("tier", call.tier), stated.get("region", call.region)
        call.model, call.id = stated.get("model", call.model), stated.get("id", call.id)

    def _label(self, line: Node, holders: list[Any], own_tags: dict[str, str] | None) -> Labels:
        found = {name: value for name, value in self.stated.items() if name not in _FIELDS}
        # A format that picks its own tags has already looked in the usual places.
        for holder in holders if own_tags is None else [own_tags]:
            tags.collect(found, holder)
        if line.session_id:
            project = line.cwd.replace("\\", "/").rpartition("/")[2] if type(line.cwd) is str else None
            session = {"task_id": line.session_id, "project": project, "branch": line.git_branch}
            tags.collect(found, session | {"agent": line.agent_id})
        return tags.labels(found)


def _looks_like_time(value: Any) -> bool:
    """A small number under `time` is a duration."""
    return type(value) not in (int, float) or value > 10**6


def _named(node: Node) -> dict[str, Any]:
    return dict(zip(NAMED_TAGS, (node.task_id, node.feature, node.tenant), strict=True))


def _holders(node: Node) -> list[Any]:
    found = [_named(node), node.metadata, node.tags, node.labels]
    return [each for each in found if each] + (_holders(node.request) if type(node.request) is Node else [])


def _asked_model(node: Node) -> str | None:
    return text(node.model) or (text(node.request.model) if type(node.request) is Node else None)


def _from_request(call: Call, node: Node) -> None:
    """A background window shows only in the request."""
    options = node.request.background_options if type(node.request) is Node else None
    window = text(get(options or node.background_options, "completion_window"))
    if window and call.tier in (None, "default", "auto"):
        call.tier = f"background-{window}"
    # Gemini's inline batch results are a response beside the key that the caller gave it.
    keyed = get(node.metadata, "custom_id") is not None or get(node.metadata, "key") is not None
    if keyed and _is_gemini_result(node):
        call.tier = "batch"


def _is_gemini_result(node: Node) -> bool:
    timed = node.timestamp or node.ts or node.time or node.created_at
    return (
        type(node.response) is Node
        and bool(node.response.usageMetadata or node.response.usage_metadata)
        and not timed
    )


def _from_wrapper(call: Call, node: Node, chain: tuple[Node, ...]) -> None:
    if not (call.provider == "openrouter" and node is chain[-1]):  # There it names the upstream host.
        call.logged_provider = call.logged_provider or text(node.provider)
    if node.latency_ms is not None:
        call.latency_ms = node.latency_ms
    if node.ttft_ms is not None:
        call.ttft_ms = node.ttft_ms
    # Batch results say that they are of the standard tier, so only the envelope shows the discount.
    inner = node.response if type(node.response) is Node else node.result
    enveloped = type(inner) is Node and (inner.body is not None or inner.type == "succeeded")
    if node.custom_id is not None and enveloped:
        call.tier, call.id = "batch", call.id or text(node.id)
    elif node.batch_result or node.processed_time or (node.key is not None and _is_gemini_result(node)):
        call.tier = "batch"
    elif node.model_output:
        call.tier, call.logged_provider = "batch", "bedrock"
