"""Metric queries. MetricFlow writes their SQL, and only `planner` and `validation` import it."""
