"""The commands that show why something cost what it did, and what it could cost instead."""

from typing import Annotated, Any

from typer import Argument

from llmbill.cli.books import At, Provider, engine
from llmbill.cli.options import Books, By, Logs, Selection, dimensions, pairs, session, text
from llmbill.cli.output import Output, finish


def _count(meaning: str, least: int = 0, most: int = 10**9) -> Any:
    return text(meaning, "N", min=least, max=most, show_default=False)


def explain(
    name: Annotated[
        str, Argument(metavar="ID", help="A call's id or the start of it, a task_id, or FILE:LINE.")
    ],
    selection: Selection,
    output: Output,
    logs: Logs = None,
) -> None:
    """Show the arithmetic of one call or one task.

    Example:
      llmbill explain t-81 logs/
    """
    from llmbill.audit.explain import explain

    with session(logs, selection, output.out) as asked, asked.store() as store:
        result = explain(store, asked.engine, asked.scope, name)
    finish(result, output)


def savings(
    selection: Selection,
    output: Output,
    logs: Logs = None,
    by: By = None,
    swap: Annotated[list[str] | None, text("Also price one model's calls on another.", "OLD=NEW")] = None,
) -> None:
    """Rank what would have been cheaper.

    Findings are by feature, unless --by says otherwise. They overlap, so they have no total.

    Example:
      llmbill savings logs/ --swap claude-opus-5=claude-sonnet-5
    """
    from llmbill.audit.levers import for_swaps, swaps_of
    from llmbill.audit.savings import savings
    from llmbill.ledger.priced import Priced

    with session(logs, selection, output.out) as asked:
        swaps = swaps_of(asked.engine, pairs("--swap", swap))
        with asked.store() as store:
            priced = Priced(store, for_swaps(asked.engine, swaps), asked.scope)
            result = savings(priced, dimensions(by, "feature"), swaps)
    finish(result, output)


def estimate(
    model: Annotated[list[str], text("The model. Repeat it, or use commas, to compare several.", "NAME")],
    books: Books,
    written: Output,
    input: Annotated[int, _count("Uncached input tokens; with --turns, the new ones of each turn.")] = 0,
    output: Annotated[int, _count("Visible output tokens.")] = 0,
    cache_read: Annotated[int, _count("Tokens read from the cache, besides --input.")] = 0,
    cache_write: Annotated[int, _count("Tokens written to the cache, besides --input.")] = 0,
    thinking: Annotated[int, _count("Thinking tokens, besides --output.")] = 0,
    turns: Annotated[int | None, _count("Price a conversation of this many turns.", 1, 10_000)] = None,
    system: Annotated[int, _count("Tokens of the system prompt and tools, sent with every turn.")] = 0,
    lifetime: Annotated[
        str, text("Of cache writes: short, long, or one such as 5m or 1h.", "TIME")
    ] = "short",
    per_day: Annotated[int | None, _count("Calls or conversations a day, to scale the cost.", 1)] = None,
    tier: Annotated[str | None, text("Such as batch, flex, priority or fast.", "NAME")] = None,
    region: Annotated[str | None, text("Such as us or eu. Default: global.", "NAME")] = None,
    provider: Provider = None,
    at: At = None,
) -> None:
    """Price a planned call or conversation.

    Example:
      llmbill estimate --model claude-sonnet-5 --input 2000 --output 500
    """
    from llmbill.audit.estimate import Plan, Terms, estimate
    from llmbill.periods import parse_time

    plan = Plan(
        input=input,
        cache_read=cache_read,
        cache_write=cache_write,
        output=output,
        thinking=thinking,
        system=system,
        turns=turns,
        lifetime=lifetime.lower(),
        per_day=per_day,
    )
    terms = Terms(engine(books), parse_time(at, "--at"), books.currency, provider, tier, region)
    finish(estimate(terms, dimensions(model), plan), written)
