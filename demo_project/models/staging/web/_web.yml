sources:
  - name: web
    schema: raw_web
    description: Events from the website's analytics script.
    tables:
      - name: page_views
        description: One row per page loaded. Rows are only ever added.

models:
  - name: stg_web__page_views
    description: One row per page loaded.
    columns:
      - name: page_view_id
        description: Identifies the page view.
      - name: traffic_source
        description: Where the visitor came from.
        data_tests:
          - relationships:
              arguments:
                to: ref('channels')
                field: traffic_source
      - name: campaign
        description: The advertising campaign, for paid traffic only.
      - name: session_id
        description: The visit that it belongs to.
      - name: page_path
        description: The page's address, without the site's name.
      - name: device
        description: The kind of device that the visitor used.
      - name: viewed_at
        description: When the page was loaded.
