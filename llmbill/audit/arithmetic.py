"""A quote as lines that can be checked by hand, for real calls and for planned ones."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from msgspec import Struct

from llmbill.calls import COUNTERS, STATED, STATED_PLACES
from llmbill.money import exact
from llmbill.pricing.engine import Quote


class Line(Struct, gc=False):
    """`count` × `rate` ÷ `per` = `cost`. Without a price, the rate and the cost are None."""

    item: str  # A counter, or what is used: web_search, say.
    count: int
    rate: Decimal | None
    per: int
    cost: Decimal | None
    list_rate: Decimal | None  # The book's, before any modifier and in the book's currency.
    cache_minutes: int | None  # The lifetime of a write.


class Provenance(Struct, frozen=True):
    origin: str  # book, catalogue or vendor
    source: str | None
    checked: date | None
    note: str | None


@exact
def lines(quote: Quote, counts: Sequence[int], unit: str = "text") -> list[Line]:
    card = quote.card
    lifetimes = dict(
        zip(("cache_write", "cache_write_long"), card.cache_minutes if card else (), strict=False)
    )
    made = []
    for name, count, rate in zip(COUNTERS, counts, quote.rates, strict=True):
        if count:
            per = 10**STATED_PLACES if unit == STATED else 1000 if name == "uses" else 10**6
            listed = getattr(card, name, None) if unit == "text" else None
            if card and unit == "text" and name == "thinking" and listed is None:
                listed = card.output
            each, cost = (None, None) if quote.problem else (rate * per, rate * count)
            made.append(
                Line(unit if name == "uses" else name, count, each, per, cost, listed, lifetimes.get(name))
            )
    return made


def provenance(quote: Quote) -> Provenance | None:
    if card := quote.card:
        return Provenance(quote.origin, card.source, card.checked, card.note)
    return Provenance(quote.origin, None, None, None) if quote.origin else None
