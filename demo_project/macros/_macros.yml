macros:
  - name: email_domain
    description: The part of an email address after the @, in lower case.
  - name: to_dollars
    description: An amount in cents, or in another fraction of a dollar, as dollars and cents.
  - name: ratio
    description: One number divided by another, or null where that would divide by zero.
  - name: create_raw_tables
    description: The statements that make each raw table that does not exist yet.
  - name: test_within_range
    description: A test that a column is no less than `minimum`, and no more than `maximum` if that is given.
