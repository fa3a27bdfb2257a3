"""What to do about a call that has no price."""

import json

from llmbill.calls import UNKNOWN
from llmbill.errors import did_you_mean
from llmbill.pricing.engine import NO_MODEL, NO_NAME, NO_RATE, NO_TIME, Prices


def fix(prices: Prices, provider: str, model: str, reason: str) -> str:
    name = json.dumps(model, ensure_ascii=False)
    if reason == NO_NAME:
        return "Name it with --set model=NAME or --map model=PATH."
    if reason == NO_TIME:
        return "Log a timestamp with each call, or give its day with --date."
    if reason.startswith(NO_RATE):
        return f"Add to llmbill.yaml:\n  exchange_rates: {{{reason.split()[-1]}: UNITS_PER_DOLLAR}}"
    if reason == NO_MODEL:
        host = " Say who bills it with --set provider=NAME." if provider in (UNKNOWN, "other") else ""
        # On Bedrock a model's id names its region, so the rates given are that region's.
        region = "\n      regions: {any: 1}" if provider == "bedrock" else ""
        rates = "".join(f"\n      {kind}: RATE" for kind in ("input", "cache_read", "cache_write", "output"))
        return (
            f"{did_you_mean(model, prices.names(provider))}{host} If it is another name for a known model, "
            f"add to llmbill.yaml:\n  aliases: {{{name}: KNOWN_MODEL}}\n"
            f"Or save its prices per million tokens, and pass the file to --prices:\n  provider: {provider}\n"
            f"  models:\n    {name}:{rates}{region}"
        ).lstrip()
    if reason.startswith("no "):
        return (
            f"Give the model that rate in a book for --prices, starting from `llmbill prices show {model}`."
        )
    return "Log the whole response, or allow a share of such calls with --max-incomplete."
