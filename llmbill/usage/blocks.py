"""Cutting a log into blocks of whole lines, and keeping the marks by which it is known again."""

import re
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from io import BufferedReader
from typing import Any

from isal.isal_zlib import crc32
from msgspec import Struct, field

from llmbill.calls import UNDATED
from llmbill.errors import LlmbillError
from llmbill.usage.logfiles import MAX_LINE, MAX_VALUES, TOO_LARGE, open_log, values_in
from llmbill.usage.streams import Stream

BLOCK = 4 * 2**20
HEAD = 1024
_IN_STREAM = re.compile(rb'message_(start|delta)|content_block_|"ping"|^\s*$')


class Log(Struct):
    """A file, and how far it has been read. Sizes and checksums are of its plain lines."""

    id: int
    path: str
    date: tuple[int, int] = (0, UNDATED)  # For its calls that have no time.
    size: int = 0
    crc: int = 0
    head: str = ""
    # Where a later reading goes on: after the last whole line, with the streams that were open there.
    settled: int = 0
    settled_crc: int = 0
    newlines: int = 0
    held: dict[str, Stream] = field(default_factory=dict)
    lines: int = 0
    open_lines: int = 0  # Past `settled`.
    repeats: int = 0  # Duplicates that have no record.


def head_of(start: bytes) -> str:
    return blake2b(start[:HEAD], digest_size=12).hexdigest()


def continues(path: str, logs: Iterable[Log]) -> list[Log]:
    """Those of `logs` whose whole content this file starts with, the longest first."""
    found, size, crc = [], 0, 0
    try:
        with open_log(path) as file:
            for log in sorted(logs, key=lambda log: log.size):
                while size < log.size and (chunk := file.read(min(BLOCK, log.size - size))):
                    size, crc = size + len(chunk), crc32(chunk, crc)
                if (size, crc) == (log.size, log.crc):
                    found.append(log)
    except OSError:
        return []
    return found[::-1]


def heads(path: str, sizes: Iterable[int]) -> set[str]:
    """The head that this file had at each of these sizes."""
    try:
        with open_log(path) as file:
            start = file.read(HEAD)
    except OSError:
        return set()
    return {head_of(start[:size]) for size in sizes if size <= len(start)}


class Tray:
    """Blocks, one after another. They go straight into `memory`, and only very long lines spill over."""

    def __init__(self, memory: memoryview) -> None:
        self.memory, self.used = memory, 0
        self.spill: list[bytes] = []

    def fill(self, file: BufferedReader, size: int) -> memoryview:
        start = self.used
        self.used += file.readinto(self.memory[start : start + size])
        return self.memory[start : self.used]

    def add(self, chunk: bytes) -> None:
        if self.spill or self.used + len(chunk) > len(self.memory):
            self.spill.append(chunk)
        else:
            self.memory[self.used : self.used + len(chunk)] = chunk
            self.used += len(chunk)

    def __bytes__(self) -> bytes:
        return b"".join([self.memory[: self.used], *self.spill])


def blocks(log: Log, size: int, tray: Callable[[], Tray]) -> Iterator[tuple[int, bytes | None]]:
    """Put whole lines from `log.settled` on in the current tray, and yield the length of each block.

    With the last block comes what follows the last newline.
    """
    try:
        with open_log(log.path) as file:
            start = b""
            log.size = log.crc = 0

            def note(chunk: bytes | memoryview) -> int:
                nonlocal start
                start += chunk[: HEAD - len(start)]
                log.size, log.crc = log.size + len(chunk), crc32(chunk, log.crc)
                return len(chunk)

            while log.size < log.settled and note(file.read(min(BLOCK, log.settled - log.size))):
                pass
            if (log.size, log.crc) != (log.settled, log.settled_crc):
                raise LlmbillError(f"{log.path}: was replaced while it was being read. Run it again.")
            tail = None
            while tail is None:
                chunks, tail = _block(file, size, log, tray())
                length = sum(map(note, chunks))
                if tail is not None:
                    log.settled, log.settled_crc = log.size, log.crc
                    note(tail)
                    log.head = head_of(start)
                yield length, tail
    except OSError as error:
        raise LlmbillError(f"{log.path}: {error.strerror or error}.") from None


def _block(file: BufferedReader, size: int, log: Log, tray: Tray) -> tuple[list[Any], bytes | None]:
    bulk = tray.fill(file, size)
    # The line that `bulk` ends in is taken back, as it may prove too long, or unfinished.
    cut = len(bulk)
    while cut and (found := bytes(bulk[(low := max(cut - 2**14, 0)) : cut]).rfind(b"\n")) < 0:
        cut = low
    cut = cut and low + found + 1
    tray.used -= len(bulk) - cut
    line, chunks = [bytes(bulk[cut:])], [bulk[:cut]]
    if len(bulk) < size:
        return chunks, line[0]
    # The events of an Anthropic stream depend on each other, so a block is best ended between two streams.
    spare, first = size // 4, True
    while True:
        rest = _rest_of_line(file, log)
        line = [TOO_LARGE] if rest is None else line + rest
        if not line[-1].endswith(b"\n"):
            return chunks, b"".join(line)
        for chunk in line:
            tray.add(chunk)
        chunks += line  # type: ignore[arg-type]
        spare -= len(line[-1]) + 64
        if spare <= 0 or not (first or _IN_STREAM.search(line[-1], 0, 1000)):
            return chunks, None if file.peek(1) else b""
        line, first = [], False


def _rest_of_line(file: BufferedReader, log: Log) -> list[bytes] | None:
    """None, with the line passed over, if it is too large."""
    chunks, length, values = [], 0, 0
    while True:
        chunks.append(chunk := file.readline(BLOCK))
        length, values = length + len(chunk), values + values_in(chunk)
        if length > 4 * MAX_LINE:
            raise LlmbillError(
                f"{log.path}: not a log: a line is far over the limit of {MAX_LINE >> 20} MiB."
            )
        fits = length <= MAX_LINE and values <= MAX_VALUES
        if not fits:
            chunks.clear()
        if len(chunk) < BLOCK or chunk.endswith(b"\n"):
            return chunks if fits else None
