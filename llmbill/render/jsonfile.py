"""A result as JSON, with every digit. Long lists are written row by row."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import json

from llmbill.audit.results import Lazy, Result
from llmbill.money import plain

_encode = json.Encoder(decimal_format=plain).encode
_C1 = re.compile(
    rb"\xc2([\x80-\x9f])"
)  # JSON allows these controls as they are, and some terminals obey them.


def render(result: Result) -> Iterator[bytes]:
    for chunk in _chunks(result):
        yield chunk if chunk.isascii() else _C1.sub(lambda found: b"\\u00%02x" % found[1][0], chunk)


def _chunks(result: Result) -> Iterator[bytes]:
    for n, name in enumerate(result.__struct_fields__):
        yield f'{"," if n else "{"}\n  "{name}": '.encode()
        value = getattr(result, name)
        if isinstance(value, Lazy):
            rows, opening = iter(value), b"[\n    "
            while batch := list(islice(rows, 1000)):
                yield opening + b",\n    ".join(map(_encode, batch))
                opening = b",\n    "
            yield b"\n  ]" if len(value) else b"[]"
        else:
            yield json.format(_encode(value)).replace(b"\n", b"\n  ")
    yield b"\n}\n"
