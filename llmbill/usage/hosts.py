"""Who sends the bill, where a response shows it only by its model's name."""

import re

from llmbill.calls import UNKNOWN

_BEDROCK = re.compile(
    r"(?:(?:arn:aws[^/]*|bedrock|converse|invoke)/)*(?:(global|us|eu|apac|au|jp|in|ca|us-gov)\.)?"
    r"(?:anthropic|openai|amazon|meta|mistral|cohere|ai21|deepseek|qwen|writer|google|moonshot|minimax)\.[a-z]"
)
_FAMILIES = {
    "bedrock": re.compile(rf"arn:aws|{_BEDROCK.pattern}"),
    "vertex": re.compile(r"claude-.*@|(projects/.*/)?publishers/"),
    "azure": re.compile(r"gpt-35-"),
    "anthropic": re.compile(r"claude-"),
    "openai": re.compile(
        r"gpt-(?!oss)|chatgpt-|o\d|ft:|text-embedding-(3|ada)|whisper-1|davinci|babbage|co(dex|mputer-use)"
    ),
    "google": re.compile(r"(models/)?gemini-"),
    "deepseek": re.compile(r"deepseek-(?!ai/|r1-distill)"),
    "xai": re.compile(r"grok-"),
    "mistral": re.compile(r"(open-)?(mi[sx]|magis|minis|pix|vox|codes|devs)tral-"),
    "perplexity": re.compile(r"sonar"),
}
# Logs often give these names for the SDK that was used, whoever was at the other end.
_SDKS = ("openai", "anthropic", "google")


def by_model(model: str) -> str:
    name = model.lower()
    return next((provider for provider, family in _FAMILIES.items() if family.match(name)), UNKNOWN)


def choose(proven: str | None, logged: str | None, model: str) -> str:
    """Weigh what the body shows, what its wrapper says, and the model's name."""
    if logged and logged not in _SDKS:
        return logged
    family = by_model(model)
    if family in ("bedrock", "vertex"):
        return family if proven in (None, *_SDKS) else proven or family
    return proven or (family if family != UNKNOWN else logged or UNKNOWN)


def bedrock_region(model: str) -> str | None:
    """The prefix of a Bedrock model id routes the call. With none, it stays in its own region."""
    found = _BEDROCK.match(model.lower())
    return (found[1] or "regional") if found else None
