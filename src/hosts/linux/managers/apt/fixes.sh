# shellcheck shell=dash
# CVEs and advisories. apt knows none, so the worker names the packages, from its feeds or from the item's frozen list.

# apt_plan_fixes N: apt's own upgrade, of the packages of item N.
# shellcheck disable=SC2086
apt_plan_fixes() {
  local wanted sources versions
  wanted=$(say "$items" | awk -v n="$1" '$2 == n && $1 ~ /^(upgrade|want|left-out)$/ && !seen[$3]++ { print $3 }')
  [ -n "$wanted" ] || { say no-data no-feed && return; }
  apt_read_sources || return
  [ -n "$sources" ] || { say no-data no-repository && return; }
  apt_read_versions $wanted && apt_plan_upgrade set
}

# Prints `offered NAME VERSION SOURCE SOURCE_VERSION` for what the findings list, since the feeds go by sources.
# shellcheck disable=SC2086
apt_say_sources() {
  local listed
  listed=$(say "$judgement" | awk '$1 == "package" { print $3 "=" $5 } $1 == "excluded" { print $3 "=" $4 }')
  [ -n "$listed" ] || return 0
  apt-cache show $listed 2>/dev/null | awk '
    function end_package() {
      if (name != "") print "offered", name, version, (source == "" ? name : source), (built == "" ? version : built)
      name = source = built = ""
    }
    /^Package: / { end_package(); name = $2 }
    /^Version: / { version = $2 "" }
    /^Source: / { source = $2; built = $3 ""; gsub(/[()]/, "", built) }
    END { end_package() }'
}
