#!/bin/sh
# Prepares a namespace of a self-hosted cluster, which Temporal's own variables name. Safe to run again:
# an existing namespace keeps its retention.
set -eu
namespace=${TEMPORAL_NAMESPACE:-default}

# A server that has just started, or just got the namespace, refuses calls for some seconds.
patiently() {
  tries=1
  until "$@"; do
    [ "$tries" -lt 60 ] || exit 1
    tries=$((tries + 1))
    sleep 2
  done
}

ensure_namespace() {
  temporal operator namespace describe --namespace "$namespace" >/dev/null 2>&1 ||
    temporal operator namespace create --namespace "$namespace" --retention 2160h
}

patiently ensure_namespace
for attribute in WavelockWave WavelockHost WavelockPatch; do
  patiently temporal operator search-attribute create --namespace "$namespace" --name "$attribute" --type Keyword
done
