"""Quantities by case, for audits that price them again."""

from decimal import Decimal
from typing import NamedTuple

from llmbill.calls import COUNTERS
from llmbill.ledger.priced import Case, Priced
from llmbill.ledger.scope import shown
from llmbill.ledger.store import listed
from llmbill.money import ZERO
from llmbill.periods import HOUR

SLOT = HOUR // 4  # Every zone's days begin on one.
_SLOT = f"time - time % {SLOT}"
_COUNTS = ", ".join(f"coalesce(sum({name}), 0)::BIGINT" for name in COUNTERS)


class Use(NamedTuple):
    """The parts of one case in one slot of time."""

    kind: int  # An index of `Priced.cases`.
    at: int
    unpriced: bool
    calls: int
    cost: int  # Scaled.
    counts: tuple[int, ...]


def by_slot(priced: Priced) -> list[Use]:
    rows = priced.store.all(f"""
        SELECT kind, {_SLOT}, unpriced, count(*) FILTER (part = 0), sum(cost), {_COUNTS}
        FROM {priced.view} GROUP BY ALL ORDER BY 2, 1, 3
    """)
    return [Use(*row[:5], row[5:]) for row in rows]  # type: ignore[call-arg]


def weighted(
    priced: Priced, by: list[str], weights: list[tuple[int, int, int]]
) -> list[tuple[list[str | None], int]]:
    """Each group's scaled cost, with that of every kind and slot multiplied by its weight."""
    table = priced.store.table(
        "kind INT, slot BIGINT, weight HUGEINT", ((*row[:2], str(row[2])) for row in weights)
    )
    key = ", ".join(shown(name, f"({priced.dimension(name)})") for name in by)
    return priced.store.all(f"""
        SELECT [{key}], sum(cost * weight) FROM (SELECT *, {_SLOT} AS slot FROM {priced.view})
        JOIN {table} USING (kind, slot) GROUP BY ALL
    """)


def cost(priced: Priced, kinds: list[int]) -> Decimal:
    if not kinds:
        return ZERO
    return priced.money(
        priced.store.one(f"SELECT sum(cost) FROM {priced.view} WHERE kind IN {listed(kinds)}")
    )


def unpriced(priced: Priced) -> list[tuple[Case, int]]:
    """Each unpriced call, counted under one case of it that has no price."""
    if not any(case.quote.problem for case in priced.cases):
        return []
    rows = priced.store.all(f"""
        SELECT kind, count(*) FROM (
            SELECT coalesce(min(kind) FILTER (priceless), min(kind)) AS kind FROM {priced.view}
            WHERE unpriced GROUP BY record
        ) GROUP BY kind
    """)
    return [(priced.cases[kind], calls) for kind, calls in rows]
