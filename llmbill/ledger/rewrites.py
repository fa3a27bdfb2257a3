"""Files that were edited in place, and input that was piped in again."""

from llmbill.calls import EXACT_TIME, FULL_ID
from llmbill.ledger.duplicates import COUNTS, LIKENESS
from llmbill.ledger.store import Store, listed


def replace_rewritten(store: Store, new: list[int], unchanged: str) -> list[int]:
    """A file that was edited in place is a new source, which takes over the records that it holds again.

    What it no longer holds stays, as the file may have been rotated or trimmed. Returns the sources
    that it holds whole.
    """
    pairs = store.keep(f"""
        SELECT old.id AS old, new.id AS new, new.stat != '' AS is_file
        FROM sources old JOIN sources new USING (path)
        WHERE new.id IN {listed(new)} AND old.id IN ({unchanged})
    """)
    if not store.one(f"SELECT count(*) FROM {pairs}"):
        return []
    marked = store.keep(f"""
        SELECT source, record, sure, mark, row_number() OVER (PARTITION BY source, mark ORDER BY record) AS nth
        FROM (
            SELECT source, record, coalesce(length(id) >= {FULL_ID}, false) OR grain = {EXACT_TIME} AS sure,
                CASE WHEN length(id) >= {FULL_ID} THEN hash(id)
                WHEN grain = {EXACT_TIME} THEN hash(id, time, {COUNTS})
                ELSE hash(id, {LIKENESS}) END AS mark
            FROM parts WHERE part = 0 AND source IN (SELECT old FROM {pairs} UNION SELECT new FROM {pairs})
        )
    """)
    again = store.keep(f"""
        SELECT old.source, old.record, old.sure, is_file FROM {pairs} pairs
        JOIN {marked} old ON old.source = pairs.old
        JOIN {marked} new ON new.source = pairs.new AND new.mark = old.mark AND new.nth = old.nth
    """)
    counts = store.all(f"""
        SELECT old, is_file, (SELECT count(*) FROM {marked} WHERE source = old),
            (SELECT count(*) FROM {again} WHERE source = old),
            (SELECT count(*) FROM {again} WHERE source = old AND sure)
        FROM {pairs}
    """)
    whole = [old for old, is_file, had, kept, _ in counts if had == kept and (had or is_file)]
    edited = listed(old for old, is_file, had, kept, sure in counts if is_file and sure and had != kept)
    store.run(f"""
        UPDATE sources SET lines = lines - (SELECT count(*) FROM rejects WHERE source = sources.id)
            - (SELECT count(*) FROM {again} WHERE source = sources.id AND sure)
        WHERE id IN {edited}
    """)
    store.run(
        f"DELETE FROM parts WHERE source IN {edited} AND record IN (SELECT record FROM {again} WHERE sure)"
    )
    store.run(f"DELETE FROM rejects WHERE source IN {edited}")
    return whole
