seeds:
  - name: countries
    description: The countries the shop delivers to.
    columns:
      - name: country_code
        description: The two-letter ISO code.
        data_tests: [unique, not_null]
      - name: country
        description: The country's name in English.
      - name: region
        description: The sales region that the country is in.

  - name: channels
    description: The marketing channel that each traffic source is reported under.
    columns:
      - name: traffic_source
        description: The source as web analytics records it.
        data_tests: [unique]
      - name: channel
        description: The name used in reports.
