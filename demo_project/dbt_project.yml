name: tea_shop
version: "1.0.0"
profile: tea_shop

clean-targets: [target, logs]

vars:
  opening_day: "2025-01-01"
  regular_customer_orders: 5

# The raw tables stand in for a loader. They are made here, not from seeds, because nothing
# orders a seed before the models that read it as a source.
on-run-start:
  - "{{ create_raw_tables() }}"

models:
  tea_shop:
    +group: platform
    staging:
      +schema: staging
      +materialized: view
    intermediate:
      +schema: intermediate
      +materialized: view
    marts:
      +materialized: table
      finance:
        +schema: finance
        +tags: [finance]
        +group: finance
      marketing:
        +schema: marketing
        +tags: [marketing]
        +group: growth
      website:
        +schema: website
        +tags: [website]
        +group: growth

sources:
  tea_shop:
    +meta: {owner: Data platform}

seeds:
  tea_shop:
    +schema: reference
    +group: platform

snapshots:
  tea_shop:
    +schema: history
    +group: platform

semantic-models:
  tea_shop:
    +group: finance

metrics:
  tea_shop:
    +group: finance

saved-queries:
  tea_shop:
    +group: finance
