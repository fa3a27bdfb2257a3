"""The commands that read a vendor's bill."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from llmbill.cli.books import engine
from llmbill.cli.options import Books, By, Logs, Selection, dimensions, number, pairs, protect, session, text
from llmbill.cli.output import Output, ReconcileOutput, complain, finish

Invoices = Annotated[
    list[Path], text("The vendor's cost export, or any table of amounts. It may be repeated.", "FILE")
]


@dataclass
class Layout:
    column: Annotated[
        list[str] | None, text("Which header of the invoice holds a field.", "FIELD=HEADER")
    ] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="How the invoice writes 03/04/2026.")] = (
        None
    )
    decimal: Annotated[Literal[".", ","] | None, Option(help="The invoice's decimal mark.")] = None

    def given(self) -> dict[str, Any]:
        return {
            "columns": dict(pairs("--column", self.column)),
            "date_order": self.date_order,
            "decimal": self.decimal,
        }


def reconcile(
    invoice: Invoices,
    layout: Layout,
    selection: Selection,
    output: ReconcileOutput,
    logs: Logs = None,
    threshold: Annotated[Decimal, number("Flag drift over this.", "PERCENT")] = Decimal(5),
    min_amount: Annotated[Decimal, number("Flag a single line only if it is off by this much.")] = Decimal(1),
) -> None:
    """Compare calls with the vendor's bill, and say why they differ.

    Example:
      llmbill reconcile logs/ --invoice cost.csv
    """
    from llmbill.audit.overview import overview

    with (
        session(logs, selection, output.out, *invoice) as asked,
        asked.audit(invoice, layout.given(), threshold, min_amount) as (_, matches, result),
    ):
        if output.form == "html" and result.currency:
            result.overview = overview([match.priced for match in matches])
    finish(result, output)


def chargeback(
    invoice: Invoices, layout: Layout, selection: Selection, output: Output, logs: Logs = None, by: By = None
) -> None:
    """Split the amount really billed, to the cent.

    The default dimension is tenant.

    Example:
      llmbill chargeback logs/ --invoice cost.csv --by tenant
    """
    from llmbill.audit.chargeback import chargeback

    with (
        session(logs, selection, output.out, *invoice) as asked,
        asked.audit(invoice, layout.given()) as audit,
    ):
        result = chargeback(audit, dimensions(by, "tenant"))
    finish(result, output)


def invoice(
    files: Annotated[list[Path], Argument(metavar="FILE...")], layout: Layout, books: Books, output: Output
) -> None:
    """Show how a vendor's file is read.

    Example:
      llmbill invoice cost.csv
    """
    from llmbill.audit.invoice import describe, read
    from llmbill.money import currency_code

    protect(output.out, *files)
    finish(describe(read(files, engine(books), layout.given()), currency_code(books.currency)), output)


def fetch(
    vendor: Annotated[Literal["openai", "anthropic"], Argument()],
    out: Annotated[
        Path | None, text("The file to write, whole or not at all. Default: VENDOR-costs.json.", "FILE")
    ] = None,
    month: Annotated[
        str | None, text("2026-12, this, last, today, yesterday or 7d. Default: this.", "PERIOD")
    ] = None,
    since: Annotated[str | None, text("The first day, in UTC.", "DAY")] = None,
    until: Annotated[str | None, text("The last day, included.", "DAY")] = None,
    as_of: Annotated[str | None, text("The clock, for relative periods. Default: now.", "TIME")] = None,
    base_url: Annotated[
        str | None, text("Another host for the API, such as a proxy.", "URL", envvar="LLMBILL_BASE_URL")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print nothing on success.")] = False,
) -> None:
    """Download daily costs from the vendor's admin API.

    The key is read from OPENAI_ADMIN_KEY or ANTHROPIC_ADMIN_KEY.

    Example:
      llmbill fetch openai --since 7d --out openai.json
    """
    from llmbill.fetch import fetch
    from llmbill.periods import moment, parse_time, select_period

    today = moment(parse_time(as_of, "--as-of")).date()
    period = select_period(month or (None if since or until else "this"), since, until, today)
    period = period._replace(last=min(period.last or today, max(today, period.first or today)))
    out = out or Path(f"{vendor}-costs.json")
    fetch(vendor, period, Path("/dev/stdout") if str(out) == "-" else out, base_url)
    if not quiet:
        complain(f"saved {vendor}'s costs for {period} to {out}.")
