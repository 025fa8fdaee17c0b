metrics:
  - name: revenue_per_sale
    label: Revenue per sale
    description: Dollars earned for each order that was not cancelled.
    type: ratio
    numerator: revenue
    denominator: sales

  - name: revenue_last_28_days
    label: Revenue in the last 28 days
    description: Revenue on this day and the 27 before it.
    type: cumulative
    input_metric: revenue
    window: 28 days

  - name: revenue_change
    label: Change in revenue
    description: Revenue, less that of a month before. Group it by day or by month.
    type: derived
    expr: revenue - month_before
    input_metrics:
      - name: revenue
      - name: revenue
        alias: month_before
        offset_window: 1 month

saved_queries:
  - name: monthly_trading
    description: Sales and revenue by month and region.
    query_params:
      metrics: [sales, revenue]
      group_by:
        - TimeDimension('metric_time', 'month')
        - Dimension('customer__region')
