"""The commands that look up and validate price books."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from llmbill.cli.options import Books, text
from llmbill.cli.output import Output, finish

if TYPE_CHECKING:
    from llmbill.pricing.engine import Prices

Provider = Annotated[str | None, text("Who sends the bill. Default: the model's maker.", "NAME")]
At = Annotated[str | None, text("The time to price at. Default: now.", "TIME", "--at", "--as-of")]


def engine(books: Books) -> "Prices":
    from llmbill.config import load_config
    from llmbill.pricing.engine import Prices

    return Prices(books.prices or (), load_config(books.config))


def list_prices(
    books: Books,
    output: Output,
    match: Annotated[str, Argument(metavar="[TEXT]", help="Only models whose name holds this.")] = "",
    provider: Provider = None,
    at: At = None,
) -> None:
    """List the models in the books, with their rates.

    Example:
      llmbill prices list --provider anthropic
    """
    from llmbill.audit.pricelist import list_prices
    from llmbill.periods import parse_time

    finish(list_prices(engine(books), match, provider, parse_time(at, "--at"), books.currency), output)


def show(
    model: Annotated[str, Argument(metavar="MODEL")],
    books: Books,
    output: Output,
    provider: Provider = None,
    at: At = None,
) -> None:
    """Show one model's rates, terms, history and sources.

    Example:
      llmbill prices show claude-opus-5
    """
    from llmbill.audit.pricelist import show
    from llmbill.periods import parse_time

    finish(show(engine(books), model, provider, parse_time(at, "--at"), books.currency), output)


def check(
    books: Books,
    output: Output,
    paths: Annotated[list[Path] | None, Argument(help="Books to check, besides those in use.")] = None,
) -> None:
    """Validate price books.

    Example:
      llmbill prices check my-prices.yaml
    """
    from llmbill.audit.pricelist import check

    books.prices = [*(books.prices or ()), *(paths or ())]
    finish(check(engine(books)), output)
