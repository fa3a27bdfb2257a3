"""`llmbill.yaml`: what a team would otherwise retype."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from llmbill.config.budget import Rule
from llmbill.config.contract import Currency, Discount, ExchangeRate
from llmbill.config.invoice import InvoiceOptions
from llmbill.errors import LlmbillError
from llmbill.yamlfile import Section, documents

DEFAULT_PATH = Path("llmbill.yaml")


class Config(Section):
    map: dict[str, str] = Field(default_factory=dict)
    prices: Annotated[tuple[Path, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = ()
    aliases: dict[str, str] = Field(default_factory=dict)
    discounts: tuple[Discount, ...] = ()
    exchange_rates: dict[Currency, ExchangeRate] = Field(default_factory=dict)  # Units for one US dollar.
    invoice: InvoiceOptions = Field(default_factory=InvoiceOptions)
    budgets: tuple[Rule, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_sections(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    @model_validator(mode="after")
    def _one_discount_at_a_time(self) -> Self:
        for (m, a), (n, b) in combinations(enumerate(self.discounts, 1), 2):
            if (a.provider, a.model) == (b.provider, b.model) and a.span.overlap(b.span):
                raise ValueError(f"discounts {m} and {n} overlap. End the first with `until`.")
        return self


def load_config(path: Path | None = None) -> Config:
    """Read `path`, or the default file if there is one. Paths inside are relative to the file."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    found = documents(path)
    if len(found) > 1:
        raise LlmbillError(f"{path}: holds several YAML documents. Remove the `---` between them.")
    config = found[0].read(Config, found[0].data) if found else Config()
    return config.model_copy(update={"prices": tuple(path.parent / book for book in config.prices)})
