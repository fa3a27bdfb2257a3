"""The spellings under which one model id is logged. None of them is a resemblance."""

import re
from collections.abc import Iterator

_DATE = re.compile(r"[-@](20\d\d-?[01]\d-?[0-3]\d)$")
_BEDROCK = re.compile(
    r"(?:(?:global|us|eu|apac|au|jp|in|ca|us-gov)\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\d+)?)?"
)


def spellings(provider: str, name: str) -> Iterator[str]:
    """The name as it is, then without a cloud's wrapping, then without its date."""
    name = name.strip().lower()
    yield name
    if provider == "bedrock" and (found := _BEDROCK.fullmatch(name.rpartition("/")[2])):
        yield (name := found[1])
    elif "models/" in name or name.startswith(f"{provider}/"):
        yield (name := name.rpartition("models/")[2].removeprefix(f"{provider}/"))
    if found := _DATE.search(name):
        yield name[: found.start()]
