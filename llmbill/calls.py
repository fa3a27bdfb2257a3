"""What a call is, whichever vendor or log it came from. Reading and pricing meet only here."""

from typing import NamedTuple

from msgspec import Struct

# The disjoint quantities of a part. `cache_write_long` is the dearer lifetime: 1 hour at Anthropic, 12 at
# OpenAI. `uses` counts whatever is not a token; the part's unit says what.
COUNTERS = ("input", "cache_read", "cache_write", "cache_write_long", "output", "thinking", "uses")
TOKEN_UNITS = ("text", "audio", "image")
SEARCH_RESULTS = "search_results"  # Input tokens that a search fee pays for.
AUDIO_TIME = "audio_ms"
STATED = "stated"  # The vendor's own charge, counted in units of 10**-STATED_PLACES USD.
STATED_PLACES = 12
UNKNOWN = "unknown"
OVERLAP = "cache counts over the prompt's size"  # Stands among a call's unknown counters.
NAMED_TAGS = ("task_id", "feature", "tenant")
FULL_ID = 20  # An id of this many characters identifies a call by itself. Gemini's, the shortest, have 22.

# How exactly a call's time is known. A day or a month is held as its first midnight in UTC.
EXACT_TIME, DAY_ONLY, MONTH_ONLY, UNDATED = range(4)
# How much a record tells of its call: from a stream's opening, through its middle and a tracer's summary,
# to the vendor's whole response.
NO_USAGE, NOT_BILLED, PARTIAL, SUMMARY, WHOLE = range(5)
# The named tags, then the others as a JSON object. An empty text stands for none.
Labels = tuple[str, str, str, str]

_PROVIDERS = {
    "anthropic": "claude|anthropic pbc|anthropic api",
    "openai": "open ai|openai api|openai llc|text completion openai",
    "google": "gemini|gemini api|google ai|google ai studio|google genai|gcp gemini|gcp gen ai|google gla",
    "vertex": "vertex ai|vertexai|vertex ai beta|google vertex|google vertexai|gcp vertex ai",
    "deepseek": "deep seek",
    "azure": "azure openai|azure ai|azure ai openai|azure ai inference|microsoft|microsoft azure",
    "bedrock": "aws|aws bedrock|amazon bedrock|amazon web services|bedrock converse|bedrock mantle",
    "openrouter": "open router",
    "xai": "x ai",
    "mistral": "mistral ai|mistralai",
    "groq": "groqcloud",
    "perplexity": "perplexity ai",
    "together": "together ai",
    "fireworks": "fireworks ai",
}
PROVIDERS = {spelling: name for name, more in _PROVIDERS.items() for spelling in (name, *more.split("|"))}
_STANDARD = {"", "default", "auto", "on_demand", "unspecified", "traffic_type_unspecified"}


def provider_name(text: str) -> str:
    """Our name for a provider, however a log or a bill spells it."""
    words = "".join(c if c.isalnum() else " " for c in text.lower()).split()
    return PROVIDERS.get(" ".join(words), text.strip().lower())


def tier_name(text: str | None) -> str:
    name = (text or "").lower().removeprefix("service_tier_").removeprefix("on_demand_").removesuffix("-tier")
    return "standard" if name in _STANDARD else name


def region_name(text: str | None) -> str:
    name = (text or "").lower()
    return "global" if name in ("", "not_available") else name


class Part(Struct, gc=False):
    """Quantities that share one set of rates: an iteration, a modality of it, or a tool."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    output: int = 0
    thinking: int | None = None  # None where the log does not say.
    prompt: int = 0  # The size of the whole request, which selects a long-context band.
    uses: int = 0
    unit: str = "text"
    step: str = "message"
    model: str | None = None  # These two only where they differ from the call's.
    provider: str | None = None
    order: int = 0  # Among the call's iterations.
    refusal: str = ""  # The category of a refusal that came before any output.

    def counts(self) -> tuple[int, ...]:
        """In the order of COUNTERS."""
        return (
            self.input,
            self.cache_read,
            self.cache_write,
            self.cache_write_long,
            self.output,
            self.thinking or 0,
            self.uses,
        )


class Call(Struct, gc=False):
    """One request, as one record of it tells."""

    parts: list[Part]
    id: str | None = None
    model: str | None = None
    provider: str | None = None  # Only where the record proves who bills.
    tier: str | None = None
    region: str | None = None
    logged_provider: str | None = None  # What a wrapper calls it.
    set_provider: str | None = None  # What the user says, which wins.
    at: int = 0
    grain: int = UNDATED
    unknown: str = ""  # Non-zero usage counters that we do not know, separated by commas.
    problem: str = ""  # Why the cost cannot be known.
    rank: int = WHOLE
    stated: int | None = None  # A charge in the response, which counts if its provider is one that bills it.
    labels: Labels = ("", "", "", "")
    queries: frozenset[int] = frozenset()  # Checksums of Google's searches, which any chunk may add to.
    latency_ms: float | None = None
    ttft_ms: float | None = None


class Spec(NamedTuple):
    """All that decides a part's rates, apart from its time and its prompt size."""

    provider: str
    model: str
    tier: str = "standard"
    region: str = "global"
    unit: str = "text"
    step: str = "message"
    refusal: str = ""
    covered: bool = False  # By a stated charge in another part of the call.
    problem: str = ""
    unknown: str = ""
