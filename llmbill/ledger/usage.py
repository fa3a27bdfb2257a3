"""Quantities by case, for audits that price them again."""

from collections.abc import Sequence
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
    priced: Priced, by: Sequence[str], weights: list[tuple[int, int, int]], places: int
) -> list[tuple[list[str | None], int]]:
    """Each group's cost, to `places`, with that of every kind and slot multiplied by its weight."""
    rows = ((kind, slot, str(weight)) for kind, slot, weight in weights)
    table = priced.store.table("kind INT, slot BIGINT, weight HUGEINT", rows)
    key = ", ".join(shown(name, f"key_{n}") for n, name in enumerate(by))
    return priced.store.all(f"""
        SELECT [{key}], amount FROM (
            SELECT {", ".join(priced.dimensions(by))}, sum({_cost_to(priced, places)} * weight) AS amount
            FROM (SELECT *, {_SLOT} AS slot FROM {priced.view}) JOIN {table} USING (kind, slot) GROUP BY ALL
        )
    """)


def task_bands(scopes: Sequence[Priced], ends: Sequence[Decimal]) -> dict[int, int]:
    """How many tasks cost up to each end, and more than the one before. The last has no end."""
    places = 12
    parts = " UNION ALL ".join(
        f"SELECT task_id, {_cost_to(each, places)} AS cost FROM {each.view}" for each in scopes
    )
    band = " + ".join(f"(cost > {int(end.scaleb(places))})::INT" for end in ends[:-1])
    tasks = f"SELECT sum(cost) AS cost FROM ({parts}) WHERE task_id IS NOT NULL GROUP BY task_id"
    return dict(scopes[0].store.all(f"SELECT {band}, count(*) FROM ({tasks}) GROUP BY ALL"))


def _cost_to(priced: Priced, places: int) -> str:
    shift = places - priced.places
    return f"(cost::HUGEINT {'*' if shift >= 0 else '//'} {10 ** abs(shift)})"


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
