#!/bin/sh
# Creates Temporal's two databases, or brings them up to this image's version. Safe to run again.
set -eu

sql_tool() {
  temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal "$@"
}

# migrate DATABASE SCHEMA
migrate() {
  sql_tool --db "$1" create
  sql_tool --db "$1" setup-schema -v 0.0
  sql_tool --db "$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$2/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
