# `google` is the Gemini API and `vertex` is Vertex AI, whose global endpoint has the same list.
# Cache writes cost plain input. Cache storage shows in no response, so it is not priced here.
# Vertex has announced a write charge on Gemini 4 from 2027-01-12; no usage field for it is known yet.
# Provisioned throughput and off-peak traffic have no known rate, so their calls are unpriced.
provider: google
also_sold_by: [vertex]
currency: USD
unit: per million tokens
sources:
  api: https://ai.google.dev/gemini-api/docs/pricing
  vertex: https://cloud.google.com/gemini-enterprise-agent-platform/generative-ai/pricing
  changelog: https://ai.google.dev/gemini-api/docs/changelog
  genai-prices: genai-prices 0.4.2
  litellm: litellm 1.115.1

defaults:
  as_text: [audio, image]
  tiers: {batch: 0.5, flex: 0.5, priority: 1.8}
  regions: {any: 1}
  # Per 1,000. Gemini 3 and later pay for each search query, and 2.5 for each grounded prompt.
  tools: {search_query: 14, grounded_prompt: 0}
  allowances: {search_query: {uses: 5000, per: month}}

models:
  gemini-4-neon:
    source: genai-prices, litellm
    checked: 2026-12-21
    input: 3
    cache_read: 0.15
    output: 15
    min_cache: 4096
    changes:
      - {only: vertex, tiers: {flex: null}}
      # Regional endpoints, for generally available Gemini 3 and later.
      - &regional {from: 2026-07-01, only: vertex, regions: {any: 1.1}}
  gemini-4-hydrogen:
    source: genai-prices, litellm
    checked: 2026-12-21
    input: 1.50
    cache_read: 0.075
    output: 7.50
    min_cache: 4096
    changes:
      - {only: vertex, tiers: {flex: null}}
      - *regional
  gemini-4-argon:
    source: api, changelog, genai-prices
    checked: 2026-11-16
    input: 2
    cache_read: 0.10
    output: 10
    min_cache: 4096
    changes:
      # Vertex bills an introductory price at the full rate, and credits half.
      - {only: vertex, tiers: {flex: null}, promotion_as_credit: true}
      - *regional
      - {from: 2026-12-01, input: 4, cache_read: 0.20, output: 20, promotion_as_credit: false}
  gemini-4-carbon:
    source: api, genai-prices
    checked: 2026-11-16
    input: 2
    cache_read: 0.10
    output: 10
    min_cache: 4096
    changes:
      - {only: vertex, tiers: {flex: null}}
      - *regional
      - {from: 2026-12-01, input: 4, cache_read: 0.20, output: 20}
  gemini-3.8-flash:
    source: api, vertex
    checked: 2026-10-31
    input: 0.75
    cache_read: 0.075
    output: 3.75
    min_cache: 4096
    changes:
      - {only: vertex, promotion_as_credit: true}
      - *regional
      # litellm still has the 2026 rate.
      - {from: 2027-01-01, input: 1.50, cache_read: 0.15, output: 7.50, promotion_as_credit: false}
  gemini-3.7-flash:
    source: api, vertex
    checked: 2026-10-31
    input: 0.75
    cache_read: 0.075
    output: 3.75
    min_cache: 4096
    changes:
      - {only: vertex, promotion_as_credit: true}
      - *regional
      - {from: 2026-10-08, only: google, billed_as: gemini-3.8-flash}
      - {from: 2027-01-01, input: 1.50, cache_read: 0.15, output: 7.50, promotion_as_credit: false}
  gemini-3.6-flash:
    source: api, vertex
    checked: 2026-10-31
    input: 1.50
    cache_read: 0.15
    output: 7.50
    min_cache: 4096
    changes:
      - *regional
      # genai-prices backdates this cut to the launch.
      - {from: 2026-08-13, input: 0.75, cache_read: 0.075, output: 3.75}
      - {from: 2026-08-13, only: vertex, promotion_as_credit: true}
      - {from: 2027-01-01, input: 1.50, cache_read: 0.15, output: 7.50, promotion_as_credit: false}
  gemini-3.5-flash:
    source: api, vertex
    checked: 2026-10-31
    input: 1.50
    cache_read: 0.15
    output: 9
    min_cache: 4096
    note: The Gemini API reroutes it to 3.6 Flash since 2026-10-08. That it keeps its own rate is unverified.
    changes:
      - *regional
  gemini-3.5-flash-lite:
    source: vertex, changelog
    checked: 2026-08-31
    input: 0.30
    cache_read: 0.03
    output: 2.50
    min_cache: 4096
    note: Sources give batch cache reads as 0.02 or 0.015. The exact half is used, as Vertex prints it.
    changes:
      - *regional
  gemini-3.1-pro-preview:
    source: api, vertex
    checked: 2026-10-31
    input: 2
    cache_read: 0.20
    output: 12
    min_cache: 4096
    long_context: {over: 200000, input_factor: 2, output_factor: 1.5}
    tiers: &reads_not_halved
      batch: {factor: 0.5, unchanged: [cache_read]}
      flex: {factor: 0.5, unchanged: [cache_read]}
  gemini-3.1-flash-lite:
    source: vertex, changelog
    checked: 2026-08-31
    input: 0.25
    cache_read: 0.025
    output: 1.50
    min_cache: 4096
    audio: {input: 0.50, cache_read: 0.05}
    changes:
      - *regional
  gemini-3-flash-preview:
    source: vertex
    checked: 2026-08-31
    input: 0.50
    cache_read: 0.05
    output: 3
    min_cache: 4096
    audio: {input: 1, cache_read: 0.10}
    tiers: *reads_not_halved
    tools: {search_query: 0}
    changes:
      - {from: 2026-01-05, tools: {search_query: 14}}
  # That the Gemini API bills the rerouted 2.5 models at their target's rates is from genai-prices alone.
  gemini-2.5-pro:
    source: api, vertex
    checked: 2026-10-31
    input: 1.25
    cache_read: 0.125
    output: 10
    min_cache: 2048
    long_context: {over: 200000, input_factor: 2, output_factor: 1.5}
    tiers: *reads_not_halved
    tools: {search_query: 0, grounded_prompt: 35}
    allowances: {grounded_prompt: {uses: 1500, per: day}}
    changes:
      - {only: vertex, allowances: {grounded_prompt: {uses: 10000}}}
      - {from: 2026-12-01, only: google, billed_as: gemini-3.8-flash}
  gemini-2.5-flash:
    source: api, vertex
    checked: 2026-10-31
    input: 0.30
    cache_read: 0.03
    output: 2.50
    min_cache: 2048
    audio: {input: 1, cache_read: 0.10}
    tiers: *reads_not_halved
    tools: {search_query: 0, grounded_prompt: 35}
    allowances: {grounded_prompt: {uses: 1500, per: day}}
    changes:
      - {from: 2026-12-01, only: google, billed_as: gemini-3.5-flash-lite}
  gemini-2.5-flash-lite:
    source: api, vertex
    checked: 2026-10-31
    input: 0.10
    cache_read: 0.01
    output: 0.40
    min_cache: 2048
    audio: {input: 0.30, cache_read: 0.03}
    tiers: *reads_not_halved
    tools: {search_query: 0, grounded_prompt: 35}
    allowances: {grounded_prompt: {uses: 1500, per: day}}
  gemini-3-pro-image:
    source: vertex, genai-prices, litellm
    checked: 2026-12-21
    input: 2
    output: 12
    image: {output: 120}
    changes:
      - *regional
  gemini-3.1-flash-image:
    source: vertex, genai-prices, litellm
    checked: 2026-12-21
    input: 0.50
    output: 3
    image: {output: 60}
    changes:
      - *regional
  gemini-3.1-flash-lite-image:
    source: vertex, genai-prices, litellm
    checked: 2026-12-21
    input: 0.25
    output: 1.50
    image: {output: 30}
    changes:
      - *regional
  gemini-nano-banana-2.1:
    source: vertex, genai-prices, litellm
    checked: 2026-12-21
    input: 1.50
    output: 7.50
    image: {output: 30}
    changes:
      - *regional
  gemini-4-live:
    source: genai-prices, litellm
    checked: 2026-12-21
    input: 0.75
    output: 4.50
    audio: {input: 3, output: 12}
    image: {input: 1}
    changes:
      - *regional
  gemini-3.8-live:
    source: genai-prices, litellm
    checked: 2026-12-21
    input: 0.75
    output: 4.50
    audio: {input: 3, output: 12}
    image: {input: 1}
    changes:
      - *regional
