models:
  - name: customers
    description: One row per customer, with what they have bought so far.
    semantic_model: {name: buyer_facts}
    columns:
      - name: customer_id
        description: Identifies the customer.
        entity: {type: primary, name: customer}
        data_tests: [unique, not_null]
      - name: region
        description: The part of the world that they live in.
        dimension: categorical
      - name: order_count
        description: Orders that were not cancelled.
      - name: lifetime_value
        description: The net revenue of all their orders, in dollars.
      - name: segment
        description: Prospects have not ordered yet. The var `regular_customer_orders` sets where regulars begin.
        dimension: categorical
        data_tests:
          - accepted_values:
              arguments:
                values: [prospect, occasional, regular]
      - name: first_order_date
        description: The day of their first order that was not cancelled.
      - name: last_order_date
        description: The day of their latest order that was not cancelled.

  - name: email_domains
    description: Customers and their value by email provider.
    columns:
      - name: email_domain
        description: The part of the address after the @.
        data_tests: [unique, not_null]
      - name: value_per_customer
        description: The mean lifetime value, in dollars.
      - name: customer_count
        description: Customers with an address there.
      - name: lifetime_value
        description: Net revenue from all of them.

  - name: campaign_performance
    description: One row per campaign. An order counts for the campaign that began its session.
    columns:
      - name: campaign
        description: The campaign's name on its platform.
        data_tests: [not_null]
      - name: net_revenue
        description: "{{ doc('net_revenue') }}"
      - name: cost_per_order
        description: Dollars spent for each order won.
      - name: return_on_spend
        description: Net revenue for each dollar spent. Below 1, the ads cost more than they brought in.
      - name: clicks
        description: Clicks on its ads.
      - name: spend
        description: Dollars paid for its ads.
      - name: order_count
        description: Orders from its visits that were not cancelled.
