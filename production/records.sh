#!/bin/sh
# Creates the role and the database of wavelock's records, and sets the role's password. Safe to run again.
# The PG variables name the server and its administrator.
set -eu

psql --quiet --no-psqlrc --set ON_ERROR_STOP=1 --set "password=$RECORDS_PASSWORD" --dbname postgres <<'SQL'
SELECT 'CREATE ROLE wavelock' WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'wavelock') \gexec
ALTER ROLE wavelock LOGIN PASSWORD :'password';
SELECT 'CREATE DATABASE wavelock OWNER wavelock' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'wavelock') \gexec
SQL
