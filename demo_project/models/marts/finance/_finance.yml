models:
  - name: orders
    description: One row per order, with its basket and what was paid for it.
    semantic_model: {name: sale_facts}
    agg_time_dimension: order_date
    columns:
      - name: order_id
        description: Identifies the order.
        entity: {type: primary, name: sale}
        data_tests: [unique, not_null]
      - name: customer_id
        description: Who placed it.
        entity: {type: foreign, name: customer}
        data_tests:
          - relationships:
              arguments:
                to: ref('stg_shop__customers')
                field: customer_id
      - name: session_id
        description: The website visit in which it was placed.
      - name: order_date
        description: The day it was placed.
        granularity: day
        dimension: {type: time}
      - name: status
        description: "{{ doc('order_status') }}"
        dimension: categorical
      - name: order_number
        description: 1 for a customer's first order, 2 for their second, and so on.
      - name: item_count
        description: Units in the basket.
      - name: order_total
        description: The price of the basket, in dollars.
        data_tests: [not_null]
      - name: payment_method
        description: How it was paid for. Missing for cancelled orders.
        dimension: categorical
        data_tests:
          - accepted_values:
              arguments:
                values: [card, wallet, gift_card]
      - name: charged
        description: Dollars taken from the customer.
      - name: refunded
        description: Dollars given back.
      - name: net_revenue
        description: "{{ doc('net_revenue') }}"
        data_tests:
          - within_range:
              arguments:
                minimum: 0
    metrics:
      - name: revenue
        label: Revenue
        description: "{{ doc('net_revenue') }}"
        type: simple
        agg: sum
        expr: net_revenue
      - name: sales
        label: Sales
        description: Orders that were not cancelled.
        type: simple
        agg: count
        expr: order_id
        filter: "{{ Dimension('sale__status') }} <> 'cancelled'"

  - name: daily_revenue
    description: One row per day with a paid order.
    columns:
      - name: order_date
        description: The day the orders were placed.
        data_tests: [unique]
      - name: order_count
        description: Orders that were not cancelled.
      - name: net_revenue
        description: "{{ doc('net_revenue') }}"
      - name: revenue_to_date
        description: Net revenue from the opening to the end of this day.
      - name: refunded
        description: Dollars given back for this day's orders.

  - name: product_sales
    description: One row per product, counting the orders that customers kept.
    columns:
      - name: product_id
        description: Identifies the product.
        data_tests: [unique]
      - name: units_sold
        description: Units neither cancelled nor returned.
      - name: revenue_share
        description: The product's part of all net revenue, from 0 to 1.
      - name: product_name
        description: As the shop lists it.
      - name: category
        description: The kind of product.
      - name: net_revenue
        description: Dollars earned from the units sold.

  - name: calendar_days
    description: One row per day for two years from the opening. Metrics fill in and shift dates with it.
    time_spine:
      standard_granularity_column: date_day
    columns:
      - name: date_day
        description: The day.
        granularity: day

unit_tests:
  - name: cancelled_orders_are_not_counted
    description: A cancelled order is no sale, and a returned one is a sale that earned nothing.
    model: daily_revenue
    given:
      - input: ref('orders')
        rows:
          - {order_date: "2025-03-01", status: delivered, refunded: 0, net_revenue: 20}
          - {order_date: "2025-03-01", status: cancelled, refunded: 0, net_revenue: 0}
          - {order_date: "2025-03-02", status: returned, refunded: 15, net_revenue: 0}
          - {order_date: "2025-03-02", status: shipped, refunded: 0, net_revenue: 30}
    expect:
      rows:
        - {order_date: "2025-03-01", order_count: 1, refunded: 0, revenue_to_date: 20}
        - {order_date: "2025-03-02", order_count: 2, refunded: 15, revenue_to_date: 50}
