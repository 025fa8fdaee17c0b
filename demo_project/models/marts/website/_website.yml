models:
  - name: page_views
    description: One row per page loaded. Each run adds the new rows and reads the last day again.
    columns:
      - name: page_view_id
        description: Identifies the page view.
        data_tests: [unique, not_null]
      - name: page_type
        description: Home, catalogue, guide or purchase.
      - name: viewed_at
        description: When the page loaded, in UTC.

  - name: sessions
    description: One row per visit to the website.
    columns:
      - name: session_id
        description: Identifies the visit.
        data_tests: [unique]
      - name: landing_page
        description: The first page of the visit.
      - name: channel
        description: The marketing channel that brought the visitor.
        data_tests: [not_null]
      - name: duration_seconds
        description: From the first page view to the last, so 0 for a visit of one page.
      - name: page_count
        description: Pages loaded during the visit.
      - name: reached_checkout
        description: Whether one of them was the checkout.

  - name: landing_pages
    description: How visits go, by the page that they begin on.
    columns:
      - name: landing_page
        description: The page's path.
      - name: bounce_rate
        description: The part of visits that saw no second page.
        data_tests:
          - within_range:
              arguments:
                minimum: 0
                maximum: 1
      - name: checkout_rate
        description: The part of visits that reached the checkout.
      - name: session_count
        description: Visits that began on this page.
