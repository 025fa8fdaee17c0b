"""Metric queries. MetricFlow writes their SQL, and only `planner` imports it."""
