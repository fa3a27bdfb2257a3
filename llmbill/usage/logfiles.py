"""Finding log files, and opening each as plain lines whatever its compression or layout."""

import glob
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from llmbill.errors import LlmbillError
from llmbill.usage.reader import FAULT

STDIN = "-"
MAX_LINE = 256 * 2**20
MAX_VALUES = 8_000_000  # Decoded, each takes far more memory than its text.
MAX_FAULTS = 1000
TOO_LARGE = (
    FAULT
    + (
        f"over the limit of {MAX_LINE >> 20} MiB or {MAX_VALUES:,} values for a line. Log it without its media\n"
    ).encode()
)
_CHUNK = 2**20
_LOG_NAME = re.compile(
    r"\.(jsonl|ndjson|jsonlines|json|log|sse)([-._][\dTZ._:-]*)?(\.(gz|zstd?))?$", re.IGNORECASE
)
_JSON_NAME = re.compile(r"\.json(\.(gz|zstd?))?$", re.IGNORECASE)
_PRETTY = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\[?\{)[ \t\r]*\n")
_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[")
_BETWEEN = re.compile(r"(?:\xef\xbb\xbf)?[\s,\[\]]*")


def find_logs(patterns: Iterable[str | Path], exclude: Iterable[Path] = ()) -> tuple[list[str], list[str]]:
    """The logs, each once; and the files in their folders that are not named like logs."""
    logs: dict[str, str] = {}
    others: list[str] = []
    excluded = {os.path.realpath(path) for path in exclude}
    for pattern in map(str, patterns):
        if pattern == STDIN:
            logs[STDIN] = STDIN
            continue
        name = os.path.expanduser(pattern)
        matches = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
        if not matches:
            raise LlmbillError(f"{pattern}: no such file or folder. Check the path.")
        for match in matches:
            for path in _walk(match) if os.path.isdir(match) else [match]:
                real = os.path.realpath(path)
                if path == name or real not in excluded:
                    if path == match or _LOG_NAME.search(path):
                        logs.setdefault(real, path)
                    else:
                        others.append(path)
    return list(logs.values()), others


def _walk(folder: str) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise LlmbillError(f"{error.filename}: {error.strerror}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        seen.add(os.path.realpath(parent))
        fresh = (name for name in folders if os.path.realpath(os.path.join(parent, name)) not in seen)
        folders[:] = sorted(name for name in fresh if name not in (".git", ".venv", "node_modules"))
        yield from (os.path.join(parent, name) for name in sorted(names) if not name.startswith("._"))


def open_log(path: str) -> Any:
    """A buffered binary file."""
    source: Any = sys.stdin.fileno() if path == STDIN else path
    file: Any = open(source, "rb", buffering=2**16, closefd=path != STDIN)  # noqa: SIM115
    magic = file.peek(4)[:4]
    if magic[:2] == b"\x1f\x8b" or magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":
        file = _reader(_inflated(file, magic[:2] == b"\x1f\x8b"))
    head = file.peek(256)[:256]
    if _PRETTY.match(head) or (_ARRAY.match(head) and _JSON_NAME.search(path)):
        file = _reader(_one_per_line(file, path))
    return file


def _inflated(file: io.BufferedReader, gzip: bool) -> Iterator[bytes]:
    """Through a bare decompressor, as the libraries' file objects drop what they had read of a cut file."""
    if gzip:
        from isal import igzip_lib

        new: Any = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP)
        damage: Any = igzip_lib.IsalError
    else:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        new, damage = zstd.ZstdDecompressor, zstd.ZstdError
    with file, suppress(damage):
        member, data = new(), b""
        while data := data or file.read(_CHUNK // 16):
            yield from filter(None, [member.decompress(data, _CHUNK)])
            while not member.eof and not member.needs_input:
                yield from filter(None, [member.decompress(b"", _CHUNK)])
            data = b""
            if member.eof:  # Another member may follow, or padding.
                data = member.unused_data.lstrip(b"\0")
                while not data and file.peek(1):
                    data = file.read(_CHUNK // 16).lstrip(b"\0")
                if not data:
                    return
                member = new()
    yield FAULT + b"the compressed file is cut short or damaged from here on. Copy it again"


def values_in(text: bytes) -> int:
    """At least as many as the JSON values in `text`."""
    return len(text) - len(text.translate(None, b",[{"))


def _one_per_line(file: io.BufferedReader, path: str) -> Iterator[bytes]:
    """The objects of an array or of pretty-printed JSON, each on the line where it starts if that is free."""
    scan = json.JSONDecoder(strict=False, parse_int=str, parse_float=str).raw_decode
    text, start, owed, faults, more = "", 0, 0, 0, True
    with file:
        while more or start < len(text):
            gap = _BETWEEN.match(text, start)
            assert gap
            owed, start = owed + gap[0].count("\n"), gap.end()
            end = text.find("\n", start) + 1  # What is no object costs its own line.
            try:
                end = scan(text, start)[1] if text[start : start + 1] == "{" else end
            except json.JSONDecodeError as error:
                if more and (error.pos > len(text) - 16 or error.msg.startswith("Unterminated")):
                    end = 0
                else:
                    faults += 1
            except RecursionError:
                faults += 1
            if faults > MAX_FAULTS:  # Each costs a pass over the text.
                raise LlmbillError(
                    f"{path}: not a log: over the limit of {MAX_FAULTS:,} broken JSON objects."
                )
            if not end and more:
                # Latin-1 keeps every byte as it is, and JSON's own marks are ASCII.
                chunk = file.read(max(_CHUNK, (len(text) - start) // 2)).decode("latin-1")
                text, start, more = text[start:] + chunk, 0, bool(chunk)
                if len(text) > MAX_LINE or values_in(text.encode("latin-1")) > MAX_VALUES:
                    yield TOO_LARGE
                    return
            elif item := text[start : end or len(text)]:
                yield b"\n" * max(owed, 0) + item.replace("\n", " ").encode("latin-1") + b"\n"
                owed, start = item.count("\n") - 1, start + len(item)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def _reader(chunks: Iterator[bytes]) -> Any:
    return io.BufferedReader(_Chunks(chunks), 2**16)
