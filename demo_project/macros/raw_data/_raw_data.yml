# These only invent the raw rows, so the docs site leaves them out.
macros:
  - {name: numbers, config: {docs: {show: false}}}
  - {name: scatter, config: {docs: {show: false}}}
  - {name: choose, config: {docs: {show: false}}}
  - {name: after_opening, config: {docs: {show: false}}}
  - {name: raw_products, config: {docs: {show: false}}}
  - {name: raw_customers, config: {docs: {show: false}}}
  - {name: raw_orders, config: {docs: {show: false}}}
  - {name: raw_order_items, config: {docs: {show: false}}}
  - {name: raw_payments, config: {docs: {show: false}}}
  - {name: search_campaigns, config: {docs: {show: false}}}
  - {name: social_campaigns, config: {docs: {show: false}}}
  - {name: campaign_days, config: {docs: {show: false}}}
  - {name: raw_search_campaign_stats, config: {docs: {show: false}}}
  - {name: raw_social_daily_insights, config: {docs: {show: false}}}
  - {name: session_start, config: {docs: {show: false}}}
  - {name: buying_session, config: {docs: {show: false}}}
  - {name: raw_page_views, config: {docs: {show: false}}}
