"""How a vendor's files were read."""

from llmbill.audit.invoice import Reading
from llmbill.calls import COUNTERS
from llmbill.money import shown
from llmbill.render.page import NONE, Block, Column, Facts, Page, Records, Table, number
from llmbill.render.views.common import about, closing, days

_COUNTS = (*COUNTERS[:5], "requests")


def page(reading: Reading, top: int) -> Page:
    currency = reading.currency or ""
    blocks: list[Block] = [
        Facts(
            "",
            [
                (each.layout, f"{each.file}: {each.charges:,} charges, {days(each.period)}")
                for each in reading.files[:top]
            ],
        )
    ]
    rows = [
        [
            row.model or (f"{row.label} (no model)" if row.label else "(no model)")
            if row.kind == "usage"
            else row.label or row.kind,
            row.provider or NONE,
            row.kind.replace("_", "-"),
            number(sum(row.quantities.get(name, 0) for name in COUNTERS) or None),
            NONE if row.amount is None else shown(row.amount, row.currency or ""),
        ]
        for row in reading.usage[:top]
    ]
    rows += [[f"({len(reading.usage) - top:,} more)", "", "", "", ""]] * (len(reading.usage) > top)
    rows += [
        [each.kind.replace("_", " "), "", "set aside", "", shown(each.amount, each.currency)]
        for each in reading.set_aside
    ]
    whole = reading.invoice_total
    columns = [
        *(Column(title, text=True) for title in ("Item", "Vendor", "Kind")),
        Column("Tokens"),
        Column("Amount"),
    ]
    blocks.append(
        Table(
            "",
            columns,
            rows,
            None if whole is None else ["Invoice total", "", "", "", shown(whole, currency)],
        )
    )
    if reading.billed is None or whole is None:
        headline = (
            "Charges in several currencies"
            if any(row.currency for row in reading.usage)
            else "Token counts, and no money"
        )
    else:
        headline = f"{shown(reading.billed, currency)} of usage, on an invoice of {shown(whole, currency)}"
    return Page(headline, "", about(reading), blocks + closing(reading))


def records(reading: Reading) -> Records:
    rows = [
        (
            row.provider,
            row.model,
            row.kind,
            row.label,
            row.currency,
            row.amount,
            *map(row.quantities.get, _COUNTS),
        )
        for row in reading.usage
    ]
    rows += [
        (None, None, each.kind, "", each.currency, each.amount, *[None] * len(_COUNTS))
        for each in reading.set_aside
    ]
    return ("provider", "model", "kind", "label", "currency", "amount", *_COUNTS), rows
