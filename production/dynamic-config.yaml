# Temporal's dynamic config. Its PostgreSQL schema holds no longer ID, and wavelock makes none.
limit.maxIDLength:
  - value: 255
# The default of 1 turns away a second query to a busy wave, which must then be sent again.
history.MaxBufferedQueryCount:
  - value: 100
