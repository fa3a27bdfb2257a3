"""A decoder that fits itself to the keys that a log really has.

A Node has a field for every key of every format. Filling them all, and searching them for each key that is
none of them, costs more than parsing the line. So lines are decoded into stand-ins that have only the keys
seen so far. A line with a new key fails there, and is decoded in full: only the speed ever differs.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Raw, structs

from llmbill.calls import NAMED_TAGS
from llmbill.usage.node import EXTRAS, Node, decode

_MAX_KEYS = 250  # Past this, the keys are data, and there is no shape to learn.
_MAX_FITTINGS = 60
_WRAPPING = ("response", "message")
_FIELDS = {field.encode_name: field for field in structs.fields(Node)}
_members = msgspec.json.Decoder(dict[str, Raw]).decode


class Shapes:
    def __init__(self) -> None:
        # The keys of lines, and of the responses in them, in their usual order. `usage` is set by its readers.
        self._outer, self._inner = {"usage": None}, {"usage": None}
        self._fittings = 0
        self.decode: Callable[[bytes], Node] = self._fitted()

    def learn(self, line: bytes) -> Node:
        """Decode a line that `decode` refused. If only its keys were new, it will take the next such."""
        node = decode(line)
        members = _members(line)
        self._outer |= dict.fromkeys(members)
        for key in _WRAPPING:
            if isinstance(getattr(node, key), Node):
                self._inner |= dict.fromkeys(_members(members[key]))
        self._fittings += 1
        self.decode = self._fitted()
        return node

    def _fitted(self) -> Any:
        self.inner: Any = Node  # The class of the responses that it gives.
        if self._fittings > _MAX_FITTINGS or len(self._outer) + len(self._inner) > _MAX_KEYS:
            return decode
        try:
            inner = _stand_in(self._inner, Node, EXTRAS | {*NAMED_TAGS})
            outer, self.inner = _stand_in(self._outer, inner, EXTRAS), inner
        except ValueError:  # A key that cannot name a field.
            return decode
        return msgspec.json.Decoder(outer).decode


def _stand_in(keys: dict[str, None], inner: Any, extras: frozenset[str]) -> Any:
    fields = []
    for n, key in enumerate(keys):
        own = _FIELDS.get(key)
        name, kind, default = (own.name, own.type, own.default) if own else (f"unused_{n}", Raw, None)
        if key in _WRAPPING:
            kind = inner | str | list[Raw] | int | float | bool | None
        fields.append((name, kind, msgspec.field(default=default, name=key)))
    absent = {field.name: field.default for key, field in _FIELDS.items() if key not in keys}
    absent["may_have_extras"] = not extras <= absent.keys()
    return msgspec.defstruct("Node", fields, namespace=absent, forbid_unknown_fields=True, gc=False)
