sources:
  - name: search_ads
    schema: raw_search_ads
    description: The search advertising platform.
    tables:
      - name: campaign_stats
        description: One row per campaign and day. Cost is in millionths of a dollar.

  - name: social_ads
    schema: raw_social_ads
    description: The social advertising platform.
    tables:
      - name: daily_insights
        description: One row per campaign and day. Spend is in cents.

models:
  - name: stg_search_ads__campaign_stats
    description: Search advertising per campaign and day.
    columns:
      - name: spend
        description: In dollars.
      - name: ad_date
        description: The day the ads were shown.
      - name: campaign
        description: The campaign's name.
      - name: impressions
        description: Times that an ad was shown.
      - name: clicks
        description: Times that an ad was clicked.

  - name: stg_social_ads__daily_insights
    description: Social advertising per campaign and day.
    columns:
      - name: campaign
        description: In lower case, as web analytics records it.
      - name: spend
        description: In dollars.
      - name: ad_date
        description: The day the ads were shown.
      - name: impressions
        description: Times that an ad was shown.
      - name: clicks
        description: Times that an ad was clicked.
