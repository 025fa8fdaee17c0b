models:
  - name: int_order_lines
    description: Order items with their product and price.
    columns:
      - name: line_total
        description: Quantity times price, in dollars.
        data_tests: [not_null]

  - name: int_order_payments
    description: What was charged and refunded for each order that has a payment.

  - name: int_ad_spend
    description: Both ad platforms in one shape, per campaign and day.
    columns:
      - name: platform
        description: The traffic source that the platform's visitors arrive with.
      - name: spend
        description: In dollars.
        data_tests:
          - within_range:
              arguments:
                minimum: 0
      - name: campaign
        description: The campaign's name.

  - name: int_order_origins
    description: One row per order, with where its customer lives and what brought them to the website.
    columns:
      - name: click_cost
        description: The mean cost of a click in the campaign that led to the order, in dollars, if one did.
