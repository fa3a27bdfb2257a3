"""Which known source a file is, now that it may have grown, moved or been compressed."""

import os
import stat
from collections.abc import Iterable
from itertools import count

from msgspec import Struct, json, structs

from llmbill.calls import UNDATED
from llmbill.ledger.store import Store, listed
from llmbill.usage import times
from llmbill.usage.blocks import HEAD, Log, continues, heads
from llmbill.usage.logfiles import STDIN
from llmbill.usage.options import ReadOptions


class Source(Struct):
    log: Log
    options: str
    stat: str = ""
    fresh: bool = False  # To be read from its start.

    @property
    def bytes(self) -> int:
        return int(self.stat.split()[1]) if self.stat else 0

    @property
    def modified(self) -> int:
        return int(self.stat.split()[2]) // 1000 if self.stat else 0


def known_sources(store: Store) -> list[Source]:
    rows = store.all("SELECT progress, options, stat FROM sources ORDER BY id")
    return [Source(json.decode(progress, type=Log), options, seen) for progress, options, seen in rows]


def save_sources(store: Store, sources: list[Source], now: int) -> None:
    store.run(f"DELETE FROM sources WHERE id IN {listed(source.log.id for source in sources)}")
    rows = [
        (
            log.id,
            log.path,
            source.options,
            json.encode(log).decode(),
            source.stat,
            now,
            log.lines + log.open_lines,
        )
        for source in sources
        if (log := source.log).size
    ]
    columns = "id INT, path TEXT, options TEXT, progress TEXT, stat TEXT, ingested BIGINT, lines BIGINT"
    store.run(f"INSERT INTO sources BY NAME FROM {store.table(columns, rows)}")


def plan(paths: Iterable[str], known: list[Source], options: ReadOptions) -> list[Source]:
    """The sources that have something to read, each with the place to start from."""
    wanted = json.encode(options).decode()
    latest = {source.log.path: source for source in known}
    by_head: dict[str, list[Source]] = {}
    for source in known:
        by_head.setdefault(source.log.head, []).append(source)
    sizes = {min(source.log.size, HEAD) for source in known}

    def fitting(path: str, candidates: list[Source], start: set[str]) -> Source | None:
        found = continues(path, [source.log for source in candidates if source.log.head in start])
        return next((source for log in found for source in candidates if source.log is log), None)

    def holds(source: Source) -> bool:
        """Whether its own path still has its content."""
        path = source.log.path
        if not (now := _stat(path)) or latest[path] is not source:
            return False
        return now == source.stat or bool(fitting(path, [source], heads(path, [min(source.log.size, HEAD)])))

    stats = {path: _stat(path) for path in paths}
    matched = {path: latest[path] for path in stats if path in latest and holds(latest[path])}
    taken = {source.log.id for source in matched.values()}
    ids = count(max((source.log.id for source in known), default=0) + 1)
    planned = []
    for path, seen in stats.items():
        date = options.date if options.date[1] != UNDATED else times.of_path(path)
        old = matched.get(path)
        if old is None and known and seen:
            start = heads(path, sizes)
            # A copy beside its original is a source of its own, and so is a file dated otherwise.
            moved = [
                source
                for head in start
                for source in by_head.get(head, ())
                if source.log.id not in taken
                and (source.options != wanted or same_date(source.log.date, date))
                and not holds(source)
            ]
            if old := fitting(path, moved, start):
                taken.add(old.log.id)
        if old is None or old.options != wanted or (old.log.date[1] == UNDATED and date[1] != UNDATED):
            planned.append(
                Source(Log(old.log.id if old else next(ids), path, date), wanted, seen, fresh=True)
            )
        elif (old.log.path, old.stat) != (path, seen):
            planned.append(Source(structs.replace(old.log, path=path), wanted, seen))
    return planned


def same_date(a: tuple[int, int], b: tuple[int, int]) -> bool:
    """Whether two files' own dates allow them to be one."""
    return a == b or UNDATED in (a[1], b[1])


def _stat(path: str) -> str:
    """Empty for what cannot be read twice, such as a pipe."""
    try:
        about = os.stat(path)
    except OSError:
        return ""
    if path == STDIN or not stat.S_ISREG(about.st_mode):
        return ""
    return f"{about.st_ino} {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns}"
