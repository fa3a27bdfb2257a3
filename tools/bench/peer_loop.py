"""What a team would write with genai-prices: price each line of a mixed log."""

import json
import sys
from datetime import datetime

from genai_prices import extract_usage

HOSTS = {"claude": "anthropic", "gpt": "openai", "gemini": "google", "deepseek": "deepseek"}

total = 0
with open(sys.argv[1], encoding="utf-8") as file:
    for text in file:
        line = json.loads(text)
        response = line["response"]
        provider = HOSTS[(response.get("model") or response["modelVersion"]).partition("-")[0]]
        flavor = {"response": "responses", "chat.completion": "chat"}.get(response.get("object"), "default")
        usage = extract_usage(response, provider_id=provider, api_flavor=flavor)
        total += usage.calc_price(
            genai_request_timestamp=datetime.fromisoformat(line["timestamp"])
        ).total_price
print(total)
