# Try it: llmbill budget samples/logs --config samples/llmbill.yaml
budgets:
  - {name: month, period: month, max_cost: 400, warn_percent: 90}
  - {name: tenant, period: month, by: tenant, max_cost: 200}
  - {name: agent, where: {feature: code-agent}, max_task_p95: 10, min_cache_hit_rate: 0.6}
