"""A project with one of everything that an editor can name."""

SHOP = {
    "seeds/raw_orders.csv": "id,customer_id,amount\n1,1,10\n2,1,25\n",
    "seeds/raw_customers.csv": "id,name\n1,Ada\n",
    "models/stg_orders.sql": "select id as order_id, customer_id, amount from {{ ref('raw_orders') }}\n",
    "models/orders.sql": """\
        with staged as (
            select * from {{ ref('stg_orders') }}
        )
        select order_id, customer_id, {{ cents('amount') }} as amount_cents
        from staged
        """,
    "models/schema.yml": """\
        models:
          - name: stg_orders
            description: One row for each order.
            columns:
              - name: order_id
                description: The shop's own number.
                data_type: integer
                data_tests: [unique]
        sources:
          - name: crm
            description: The sales system.
            tables:
              - name: accounts
                description: Who buys.
                columns:
                  - name: account_id
                    description: Never reused.
              - name: visits
        macros:
          - name: cents
            description: Whole cents.
            arguments:
              - name: column
                description: In euros.
        """,
    "models/notes.md": "{% docs order_status %}Open or paid.{% enddocs %}",
    "macros/money.sql": """\
        {% macro cents(column, scale=100) %}{{ column }} * {{ scale }}{% endmacro %}

        {% test positive(model, column_name, strictly=true) %}select 1 where false{% endtest %}
        """,
}
METRICS = {
    "models/sales.sql": "select *, date '2024-01-01' + id::int as day from {{ ref('raw_orders') }}",
    "models/days.sql": "select date '2024-01-01' + range::int as date_day from range(31)",
    "models/metrics.yml": """\
        models:
          - name: days
            time_spine: {standard_granularity_column: date_day}
            columns: [{name: date_day, granularity: day}]
        semantic_models:
          - name: sales
            model: ref('sales')
            defaults: {agg_time_dimension: sold_on}
            entities: [{name: sale, type: primary, expr: id}]
            dimensions: [{name: sold_on, expr: day, type: time, type_params: {time_granularity: day}}]
            measures: [{name: amount, agg: sum}]
        metrics:
          - {name: revenue, label: Revenue, type: simple, type_params: {measure: amount}}
        """,
}
