"""List where the price books and genai-prices disagree today. Arguments are extra books to check."""

import sys
import textwrap
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal
from importlib.metadata import version

from llmbill.calls import Spec
from llmbill.errors import UnpricedError
from llmbill.money import plain
from llmbill.periods import instant
from llmbill.pricing import catalogue
from llmbill.pricing.books import Entry, Listing
from llmbill.pricing.engine import Prices
from llmbill.pricing.rates import card_rates

VENDORS = ("anthropic", "openai", "google", "deepseek")


def rates(listing: Listing, unit: str, tier: str, prompt: int, now: int) -> dict[str, Decimal]:
    """Per million tokens, off-peak."""
    card = listing.card(now, tier, prompt).model_copy(update={"peak": None, "writes_as_input": False})
    try:
        table = card_rates(card, Spec(listing.provider, listing.model, tier, unit=unit), now, prompt)[0]
    except UnpricedError:
        return {}
    return {name: rate.scaleb(6) for name, rate in table.items() if name != "thinking"}


def differences(ours: Entry, theirs: Listing, now: int) -> Iterator[str]:
    """Rates that both have and that differ, and standard text rates that only the catalogue has."""
    card = ours.card(now)
    cases = {"": ("text", "standard", 0)}
    cases |= {f"{unit} ": (unit, "standard", 0) for unit in ("audio", "image") if getattr(card, unit)}
    cases |= {f"{tier} ": ("text", tier, 0) for tier in card.tiers}
    if sizes := ours.thresholds | theirs.thresholds:
        cases["long-context "] = ("text", "standard", max(sizes) + 1)
    for label, case in cases.items():
        mine, other = (rates(listing, *case, now) for listing in (ours, theirs))
        for name, rate in other.items():
            if mine.get(name) != rate and (name in mine or not label):
                yield f"{label}{name} {plain(mine[name]) if name in mine else 'none'}, theirs {plain(rate)}"


def main(books: list[str]) -> None:
    prices, now = Prices(books), instant(datetime.now(UTC))
    unchecked: dict[str, list[str]] = {}
    print(f"Rates that differ from genai-prices {version('genai-prices')}, in USD per million tokens")
    for (provider, name, currency), entry in prices.library.entries.items():
        if provider in VENDORS and (name, currency) == (entry.model, "USD") and not entry.card(now).billed_as:
            if (item := catalogue.find(provider, name)) is None:
                unchecked.setdefault(provider, []).append(name)
            elif found := list(differences(entry, item, now)):
                print(f"  {provider} {name}: {'; '.join(found)}")
    theirs = {vendor: {info.id for info in catalogue.models(vendor).values()} for vendor in VENDORS}
    booked = {
        name for name in set().union(*theirs.values()) for v in VENDORS if prices.listing(v, name, "USD")
    }
    only = {vendor: sorted(names - booked) for vendor, names in theirs.items()}
    for title, lists in (
        ("Not compared, as the catalogue has no usable entry", unchecked),
        ("Only in the catalogue", only),
    ):
        print(f"\n{title}")
        for vendor, names in lists.items():
            if names:
                text = f"{vendor}: {', '.join(names)}"
                print(
                    textwrap.fill(
                        text, 110, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
                    )
                )


if __name__ == "__main__":
    main(sys.argv[1:])
