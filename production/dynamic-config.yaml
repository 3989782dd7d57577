# Temporal's dynamic config. Its PostgreSQL schema holds no longer ID, and wavelock makes none.
limit.maxIDLength:
  - value: 255
