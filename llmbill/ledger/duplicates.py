"""Counting each call once: of the records that tell of one call, all but the best are marked beaten."""

from llmbill.calls import EXACT_TIME, FULL_ID, NOT_BILLED, SUMMARY, UNDATED
from llmbill.ledger.sources import known_sources, same_date
from llmbill.ledger.store import Store, listed
from llmbill.periods import DAY
from llmbill.usage.blocks import Log

# Finished before unfinished, then most output, then the best dated, the fullest and the earliest.
# The rest only makes the choice the same in any order.
_BEST_FIRST = f"""
    least(rank, {SUMMARY}) DESC, said DESC, grain, rank DESC, time, tier = 'standard', prompt DESC,
    (task_id IS NULL)::INT + (feature IS NULL)::INT + (tenant IS NULL)::INT + (tags IS NULL)::INT,
    hash(task_id, feature, tenant, tags, spec, cache_read, cache_write, thinking, latency, ttft), record
"""
COUNTS = "prompt, input, cache_read, cache_write, cache_write_long, said, thinking, uses"
LIKENESS = f"spec, {COUNTS}, task_id, feature, tenant, tags"
IS_CALL = f"NOT beaten AND rank != {NOT_BILLED}"
_OPENING = 4  # Files that open with this many equal, varied records are copies.


def settle(store: Store, ids: str | None = None) -> None:
    """Judge the records whose id is in the query `ids`, or all; then bring the sources' counts up to date."""
    among = f"id IN ({ids})" if ids else "id IS NOT NULL"
    contested = store.keep(f"""
        SELECT hash(id) FROM parts WHERE part = 0 AND {among}
        GROUP BY ALL HAVING count(*) > 1 OR bool_or(beaten)
    """)
    if store.one(f"SELECT count(*) FROM {contested}"):
        records = f"SELECT * FROM parts WHERE part = 0 AND id IS NOT NULL AND hash(id) IN (FROM {contested})"
        short = f"CASE WHEN length(records.id) < {FULL_ID} THEN hash(time, model, prompt) END"
        _mark(store, records, f"records.id, {short}")
    _settle_without_id(store)
    store.run(f"""
        UPDATE sources SET calls = n.calls, duplicates = n.duplicates, shared_ids = 0,
            first = n.first, last = n.last
        FROM (
            SELECT source, count(*) FILTER ({IS_CALL}) AS calls,
                count(*) FILTER (beaten AND rank >= {SUMMARY}) AS duplicates,
                min(time) FILTER (grain != {UNDATED}) AS first,
                max(time + [0, {DAY} - 1, 28 * {DAY} - 1][grain + 1]) AS last
            FROM parts WHERE part = 0 GROUP BY source
        ) n WHERE n.source = sources.id
    """)
    store.run(f"""
        UPDATE sources SET shared_ids = n.calls FROM (
            SELECT source, count(*) AS calls FROM (
                SELECT source FROM parts WHERE part = 0 AND strlen(id) < {FULL_ID} AND {IS_CALL}
                QUALIFY count(*) OVER (PARTITION BY id) > 1
            ) GROUP BY source
        ) n WHERE n.source = sources.id
    """)


def _mark(store: Store, records: str, same_call: str) -> None:
    turned = f"""
        SELECT record FROM ({records}) records JOIN specs ON specs.id = spec
        QUALIFY beaten != (row_number() OVER (PARTITION BY {same_call} ORDER BY {_BEST_FIRST}) > 1)
    """
    store.run(f"UPDATE parts SET beaten = NOT beaten WHERE record IN (FROM {store.keep(turned)})")


def _settle_without_id(store: Store) -> None:
    """Equal records without an id are separate calls, unless their files are copies of one another.

    Then the nth such record in one file is the nth in the other.
    """
    rows = store.all(
        "SELECT source, bool_or(beaten), bool_or(grain != 0) FROM parts WHERE id IS NULL GROUP BY ALL"
    )
    if len(rows) < 2 and not any(beaten for _, beaten, _ in rows):
        return
    logs = {source.log.id: source.log for source in known_sources(store)}
    # A date that a call has only from its file is no part of the record.
    dates = store.table("source INT, given BIGINT", [(source, logs[source].date[0]) for source, *_ in rows])
    marks = store.keep(f"""
        SELECT source, record, grain = {EXACT_TIME} AS timed,
            hash(CASE WHEN timed OR time != given THEN time END, {LIKENESS}) AS mark
        FROM parts JOIN {dates} USING (source) WHERE id IS NULL AND part = 0
    """)
    vague = {source for source, _, inexact in rows if inexact}
    families = _families(store, marks, [logs[source] for source, *_ in rows], vague)
    members = store.table("source INT, family INT", families.items())
    lone = {source for source, beaten, _ in rows if beaten} - families.keys()
    if lone:
        store.run(f"UPDATE parts SET beaten = false WHERE id IS NULL AND beaten AND source IN {listed(lone)}")
    if families:
        numbered = f"""
            SELECT record, family, mark, row_number() OVER (PARTITION BY source, mark ORDER BY record) AS nth
            FROM {marks} JOIN {members} USING (source)
        """
        _mark(
            store, f"SELECT * FROM parts JOIN ({numbered}) USING (record) WHERE part = 0", "family, mark, nth"
        )


def _families(store: Store, marks: str, logs: list[Log], vague: set[int]) -> dict[int, int]:
    """For each source that is a copy of another, in whole or in part, one source that stands for them all."""
    openings = store.all(f"""
        SELECT source, min_by(mark, record, {_OPENING}) AS opening FROM {marks} GROUP BY source
        HAVING len(list_distinct(opening)) = {_OPENING}
    """)
    by_id = {log.id: log for log in logs}
    likenesses = [((log.size, log.crc, log.head), log) for log in logs]
    likenesses += [(tuple(opening), by_id[source]) for source, opening in openings]
    # Two records, each with an exact time and each once in both files, are no coincidence.
    links = store.all(f"""
        WITH single AS (SELECT source, mark FROM {marks} WHERE timed GROUP BY ALL HAVING count(*) = 1),
        shared AS (SELECT mark, min(source) AS other FROM single GROUP BY mark HAVING count(*) > 1)
        SELECT source, other FROM single JOIN shared USING (mark) WHERE source != other
        GROUP BY ALL HAVING count(*) >= 2
    """)
    alike: dict[object, list[Log]] = {}
    for likeness, log in sorted(likenesses, key=lambda pair: pair[1].date):
        earlier = alike.setdefault(likeness, [])
        if twin := next(
            (each for each in earlier if log.id not in vague or same_date(each.date, log.date)), None
        ):
            links.append((log.id, twin.id))
        else:
            earlier.append(log)
    parents: dict[int, int] = {}

    def root(source: int) -> int:
        while parents.setdefault(source, source) != source:
            source = parents[source]
        return source

    for a, b in links:
        parents[root(a)] = root(b)
    return {source: root(source) for source in parents}
