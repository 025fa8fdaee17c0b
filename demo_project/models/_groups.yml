groups:
  - name: platform
    owner: {name: Data platform, email: platform@example.com}
  - name: finance
    owner: {name: Finance analytics, email: finance@example.com}
  - name: growth
    owner: {name: Growth analytics, email: growth@example.com}
