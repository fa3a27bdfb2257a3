"""Seeded logs for the benchmark. Each writer returns their cost, worked out here from list prices."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache

from isal import igzip

START = datetime(2026, 12, 1, tzinfo=UTC)
# USD per million tokens: input, cache read, cache write, output. DeepSeek's are off-peak.
RATES = {
    "claude-opus-4-6": ("5", "0.50", "6.25", "25"),
    "claude-sonnet-4-6": ("3", "0.30", "3.75", "15"),
    "claude-haiku-4-5": ("1", "0.10", "1.25", "5"),
    "gpt-5.4": ("2.50", "0.25", "0", "15"),
    "gpt-5-mini": ("0.25", "0.025", "0", "2"),
    "gemini-3.8-flash": ("0.75", "0.075", "0", "3.75"),
    "deepseek-flash": ("0.15", "0.003", "0", "0.60"),
}
CLAUDES = [model for model in RATES if model.startswith("claude")]
_WORDS = [
    "the",
    "of",
    "file",
    "test",
    "return",
    "def",
    "import",
    "value",
    "error",
    '"quoted"',
    "line\n",
    "café",
    "call",
    "\\",
    "result",
    "list",
    "for",
    "if",
]


class Month:
    """Calls spread evenly over December 2026."""

    def __init__(self, seed, calls):
        self.rng, self.calls, self.made, self.tokens = random.Random(seed), calls, 0, Counter()

    def call(self, model):
        """The time and the four counts of the next call."""
        second, millisecond = divmod(self.made * 31 * 86_400_000 // self.calls, 1000)
        self.made += 1
        minute, peak = _minute(second // 60)
        bits = self.rng.getrandbits
        counts = (1 + bits(12), bits(17), bits(12) * (model in CLAUDES), 1 + bits(11))
        for kind, count in enumerate(counts):
            self.tokens[model, kind] += count * (1 + (peak and model == "deepseek-flash"))
        return f"{minute}:{second % 60:02}.{millisecond:03}Z", counts

    def hex(self, digits):
        return f"{self.rng.getrandbits(4 * digits):0{digits}x}"

    def texts(self, size):
        """JSON strings of about `size` characters on average."""
        lengths = (self.rng.randint(size // 25, size * 2 // 6) for _ in range(500))
        return [json.dumps(" ".join(self.rng.choices(_WORDS, k=n)), ensure_ascii=False) for n in lengths]

    def cost(self):
        return (
            sum(count * Decimal(RATES[model][kind]) for (model, kind), count in self.tokens.items()) / 10**6
        )


@cache
def _minute(number):
    at = START + timedelta(minutes=number)
    return f"{at:%Y-%m-%dT%H:%M}", at.weekday() < 5 and at.hour in (1, 2, 3, 6, 7, 8, 9)


def _claude(month, model, counts, text):
    fresh, read, written, output = counts
    return (
        f'{{"id":"msg_{month.hex(24)}","type":"message","role":"assistant","model":"{model}",'
        f'"content":[{{"type":"text","text":{text}}}],"stop_reason":"end_turn","stop_sequence":null,'
        f'"usage":{{"input_tokens":{fresh},"cache_creation_input_tokens":{written},"cache_read_input_tokens":{read},'
        f'"cache_creation":{{"ephemeral_5m_input_tokens":{written},"ephemeral_1h_input_tokens":0}},'
        f'"output_tokens":{output},"service_tier":"standard"}}}}'
    )


def _response(month, model, counts, text):
    fresh, read, _, output = counts
    prompt, thinking = fresh + read, output // 2
    if model in CLAUDES:
        return _claude(month, model, counts, text)
    if model.startswith("gemini"):
        return (
            f'{{"candidates":[{{"content":{{"parts":[{{"text":{text}}}],"role":"model"}},"finishReason":"STOP"}}],'
            f'"usageMetadata":{{"promptTokenCount":{prompt},"cachedContentTokenCount":{read},'
            f'"candidatesTokenCount":{output - thinking},"thoughtsTokenCount":{thinking},'
            f'"totalTokenCount":{prompt + output}}},"modelVersion":"{model}","responseId":"{month.hex(22)}"}}'
        )
    if model == "gpt-5.4":
        return (
            f'{{"id":"resp_{month.hex(48)}","object":"response","status":"completed","model":"{model}",'
            f'"output":[{{"type":"message","content":[{{"type":"output_text","text":{text}}}]}}],'
            f'"service_tier":"default","usage":{{"input_tokens":{prompt},"input_tokens_details":{{"cached_tokens":{read}}},'
            f'"output_tokens":{output},"output_tokens_details":{{"reasoning_tokens":{thinking}}},'
            f'"total_tokens":{prompt + output}}}}}'
        )
    split = f',"prompt_cache_hit_tokens":{read},"prompt_cache_miss_tokens":{fresh}' * model.startswith(
        "deepseek"
    )
    return (
        f'{{"id":"chatcmpl-{month.hex(29)}","object":"chat.completion","model":"{model}","choices":[{{"index":0,'
        f'"message":{{"role":"assistant","content":{text}}},"finish_reason":"stop"}}],'
        f'"usage":{{"prompt_tokens":{prompt},"completion_tokens":{output},"total_tokens":{prompt + output},'
        f'"prompt_tokens_details":{{"cached_tokens":{read}}},'
        f'"completion_tokens_details":{{"reasoning_tokens":{thinking}}}{split}}}}}'
    )


def mixed(folder, seed, lines, files=1, text=1000, suffix=".jsonl"):
    """Wrapped responses of four vendors. Twenty tasks of ten calls each are under way at any time."""
    month = Month(seed, lines)
    texts, models = month.texts(text), list(RATES)
    for number in range(files):
        path = folder / f"part{number}{suffix}"
        with (igzip.open if suffix.endswith(".gz") else open)(path, "wt", encoding="utf-8") as file:
            for _ in range(lines // files):
                task = month.made // 200 * 20 + month.made % 20
                model = models[task % len(models)]
                at, counts = month.call(model)
                labels = f'"task_id":"task-{task}","feature":"feature-{task % 12}","tenant":"tenant-{task * 7 % 50}"'
                response = _response(month, model, counts, month.rng.choice(texts))
                file.write(f'{{"timestamp":"{at}",{labels},"response":{response}}}\n')
    return month.cost()


def transcripts(folder, seed, lines, files=200, turn=("assistant",)):
    """Claude Code's. `turn` has the lines of one call: each assistant line repeats its usage."""
    month = Month(seed, lines // len(turn))
    texts = month.texts(900)
    (project := folder / "projects" / "app").mkdir(parents=True)
    for _ in range(files):
        session = month.hex(32)
        shared = (
            '"isSidechain":false,"userType":"external","cwd":"/home/dev/app",'
            f'"sessionId":"{session}","version":"2.0.55","gitBranch":"main"'
        )
        with (project / f"{session}.jsonl").open("w", encoding="utf-8") as file:
            for _ in range(lines // files // len(turn)):
                model = month.rng.choice(CLAUDES)
                at, counts = month.call(model)
                reply = f'{_claude(month, model, counts, month.rng.choice(texts))},"requestId":"req_{month.hex(24)}"'
                for kind in turn:
                    result = f'{{"type":"tool_result","content":{month.rng.choice(texts)}}}'
                    message = reply if kind == "assistant" else f'{{"role":"user","content":[{result}]}}'
                    file.write(
                        f'{{"parentUuid":"{month.hex(32)}",{shared},"message":{message},"type":"{kind}",'
                        f'"uuid":"{month.hex(32)}","timestamp":"{at}"}}\n'
                    )
    return month.cost()
