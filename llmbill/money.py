"""Exact decimal arithmetic, and the only places where a number is rounded."""

from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import wraps
from typing import ParamSpec, TypeVar

from llmbill.errors import LlmbillError

P = ParamSpec("P")
R = TypeVar("R")

ZERO = Decimal(0)
CENT = Decimal("0.01")
# Python's default of 28 digits would round: OpenAI's exports alone carry 34.
EXACT = Context(prec=120, rounding=ROUND_HALF_UP)
_SIGNS = {"USD": "$", "CNY": "¥", "EUR": "€", "GBP": "£"}


def exact(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` with enough digits that sums and products never round."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with localcontext(EXACT):
            return function(*args, **kwargs)

    return wrapper


@exact
def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)


def currency_code(text: str) -> str:
    if not (len(text) == 3 and text.isascii() and text.isalpha()):
        raise LlmbillError(f"--currency: {text!r} is not a currency. Use a code such as USD or CNY.")
    return text.upper()


def rounded(number: Decimal, places: int = 2) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=EXACT)


def ratio(part: Decimal | int, whole: Decimal | int) -> Decimal | None:
    """A quotient to 10 places, as most never end; None when `whole` is zero."""
    return rounded(EXACT.divide(part, whole), 10) if whole else None


def plain(number: Decimal) -> str:
    """Every digit, with no exponent and no trailing zeros."""
    if not number:
        return "0"
    text = format(number, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def shown(amount: Decimal, currency: str, *, signed: bool = False, places: int | None = None) -> str:
    """An amount for people: in cents, or to two digits of its own if it is under a cent."""
    if places is None:
        places = min(1 - amount.adjusted(), 8) if 0 < abs(amount) < CENT else 2
    sign = "-" if amount < 0 else "+" if signed and amount else ""
    return f"{sign}{_SIGNS.get(currency, currency + ' ')}{rounded(amount.copy_abs(), places):,f}"


def percent(value: Decimal, *, signed: bool = False) -> str:
    """A percentage for people, to one place."""
    value = rounded(value, 1) + 0  # Never -0.0.
    return f"{value:{'+' if signed and value else ''},f}%"
