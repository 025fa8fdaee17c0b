sources:
  - name: shop
    schema: raw_shop
    description: The database behind the storefront. Amounts are in cents.
    tables:
      - name: customers
        description: One row per account, overwritten when the account changes.
      - name: orders
        description: One row per checkout.
        columns:
          - name: id
            data_tests: [unique, not_null]
      - name: order_items
        description: One row per product in an order.
      - name: products
        description: The catalogue, at today's prices.
      - name: payments
        description: Charges and refunds, both as positive amounts.

models:
  - name: stg_shop__customers
    description: One row per customer.
    columns:
      - name: customer_id
        description: Identifies the customer.
        data_tests: [unique, not_null]
      - name: email
        description: In lower case. Missing for the few accounts that were opened by phone.
        data_tests:
          - unique
          - not_null:
              config:
                severity: warn  # warns on purpose, so that there are failing rows to look at
      - name: email_domain
        description: The part of the address after the @.
      - name: country_code
        description: Where orders are delivered.
        data_tests:
          - relationships:
              arguments:
                to: ref('countries')
                field: country_code
      - name: full_name
        description: First and last name.
      - name: signed_up_at
        description: When the account was opened.

  - name: stg_shop__orders
    description: One row per order, cancelled ones included.
    columns:
      - name: order_id
        description: Identifies the order.
      - name: status
        description: "{{ doc('order_status') }}"
        data_tests:
          - accepted_values:
              arguments:
                values: [placed, shipped, delivered, returned, cancelled]
      - name: customer_id
        description: Who placed it.
      - name: session_id
        description: The website visit in which it was placed.
      - name: ordered_at
        description: When it was placed.
      - name: order_date
        description: The day it was placed.

  - name: stg_shop__order_items
    description: One row per product in an order.
    columns:
      - name: order_item_id
        description: Identifies the line.
        data_tests: [unique]
      - name: quantity
        description: Units ordered.
        data_tests:
          - within_range:
              arguments:
                minimum: 1
      - name: order_id
        description: The order that it is part of.
      - name: product_id
        description: The product bought.

  - name: stg_shop__products
    description: One row per product.
    columns:
      - name: product_id
        description: Identifies the product.
        data_tests: [unique]
      - name: price
        description: The price of one unit, in dollars.
      - name: product_name
        description: As the shop lists it.
      - name: category
        description: The kind of product.

  - name: stg_shop__payments
    description: One row per charge or refund.
    columns:
      - name: kind
        description: Which way the money moved.
        data_tests:
          - accepted_values:
              arguments:
                values: [charge, refund]
      - name: amount
        description: In dollars, and positive for refunds too.
      - name: payment_id
        description: Identifies the charge or refund.
      - name: order_id
        description: The order that it is for.
      - name: payment_method
        description: A card, a wallet or a gift card.
      - name: paid_at
        description: When the money moved.
