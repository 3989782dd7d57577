# shellcheck shell=dash
# What apt would do. It has no upgrade for security alone, so that is its upgrade, held to the security sources.

# Sets $sources to a line for each package list: its kind, and the words by which apt-cache names it. The kind is
# `security`, `foreign` if its origin is not this system or one that it derives from, or `other`.
# A security suite counts only if it is for this release. Those of other releases are there for single packages.
apt_read_sources() {
  local policy
  policy=$(apt-cache policy 2>&1) || { say "$policy" && return 1; }
  slurp /etc/os-release
  sources=$(printf '%s\n' "$text" "$policy" | NAMED=$security_sources awk '
    function is_named(    entries, count, k, entry) {
      count = split(ENVIRON["NAMED"], entries, "\n")
      for (k = 1; k <= count; k++) {
        entry = entries[k]
        sub(/\/+$/, "", entry); sub(/\/+ +/, " ", entry)
        if (entry == suite || entry == url || entry == url " " suite) return 1
      }
    }
    function is_for_this_release(    codename, any) {
      for (codename in codenames) {
        if ((" " suite " " release) ~ "[ =]" codename "([-/, ]|$)") return 1
        any = 1
      }
      return !any
    }
    function is_security() { return (suite "," release ",") ~ /-[Ss]ecurity[,\/]|^[^,]*\/updates,/ && is_for_this_release() }
    function is_foreign(    id) {
      if (!match(release, /[ ,]o=[^,]+/)) return 0
      for (id in system_ids) if (index(tolower(substr(release, RSTART, RLENGTH)), id)) return 0
      return 1
    }
    function end_source() {
      if (list != "") print (is_named() || is_security() ? "security" : is_foreign() ? "foreign" : "other"), list
      list = release = ""
    }
    /^[A-Z_]*CODENAME=/ { sub(/.*=/, ""); gsub(/[^a-z]/, ""); if ($0 != "") codenames[$0] = 1; next }
    /^ID(_LIKE)?=/ { sub(/.*=/, ""); gsub(/[^a-z ]/, ""); for (f = 1; f <= NF; f++) system_ids[$f] = 1; next }
    $1 == "release" { release = $0; next }
    /^ *-?[0-9]+ / { end_source() }
    /^ *-?[0-9]+ .* Packages$/ { url = $2; suite = $3; sub(/\/[^\/]*$/, "", suite); $1 = ""; list = substr($0, 2) }
    END { end_source() }')
}

# Sets $versions to a line for each version of the packages, the latest first:
#   ID VERSION PRIORITY FLAGS    with the flags Candidate, Later than the installed one, Offered, Phased, Security,
#                                and Blocked if it is later, from an ordinary source, and would win but for a pin
apt_read_versions() {
  local policy
  policy=$(apt-cache ${barred:+-o "Dir::Etc::Preferences=$barred"} policy "$@" 2>&1) || { say "$policy" && return 1; }
  versions=$(printf '%s\n' "$sources" "$policy" | awk '
    function end_version() { if (version != "") print id, version, priority, "-" flags; version = "" }
    /^security / { sub(/^security /, ""); is_security[$0] = 1; next }
    /^[^ ]+:$/ { end_version(); id = substr($1, 1, length($1) - 1); next }
    $1 == "Installed:" { is_later = $2 != "(none)"; above_candidate = 1; next }
    $1 == "Candidate:" { candidate = $2 ""; next }
    /^( \*\*\* |     )[^ ]/ {
      end_version()
      if (sub(/^ \*\*\* /, "")) is_later = 0
      version = $1 ""; priority = $2
      if (version == candidate) above_candidate = 0
      flags = (version == candidate ? "C" : "") (is_later ? "L" : "") (/\(phased/ ? "P" : "")
      next
    }
    /^      .* Packages$/ {
      flags = flags "O" (is_later && above_candidate && $1 >= 500 ? "B" : "")
      $1 = ""
      if (substr($0, 2) in is_security) flags = flags "S"
    }
    END { end_version() }')
}

# Prints `upgrades ID VERSION` for each package that apt's own upgrade would change. The arguments are options.
# shellcheck disable=SC2086
apt_upgrade() {
  local output
  output=$(apt-get $APT_LISTING --with-new-pkgs --no-install-recommends \
    ${barred:+-o "Dir::Etc::Preferences=$barred"} "$@" upgrade 2>&1) ||
    { say "$output" && return 1; }
  say "$output" | awk '
    /^[^ ]/ { is_listed = $0 == "The following packages will be upgraded:" }
    is_listed && $3 == "=>" { sub(/\)$/, "", $4); print "upgrades", $1, $4; found++ }
    /^[0-9]+ upgraded, / { counted = $1 "" }
    END { if (counted != found + 0 "") { print "E: the list of upgrades that apt printed cannot be read"; exit 1 } }'
}

# The same, with each of the lines "ID VERSION" as that package's candidate. The first pin that matches wins.
apt_upgrade_to() {
  local file status
  file=$(mktemp) || return
  apt_read_preferences
  say "$1" | awk '{ print "Package: " $1 "\nPin: version " $2 "\nPin-Priority: 30000\n" }' >"$file" &&
    printf %s "$text" >>"$file" && apt_upgrade -o "Dir::Etc::Preferences=$file"
  status=$?
  rm -f "$file"
  return $status
}

# Prints `fix ID VERSION` for each version that a security source has beyond the installed one. `aim ID VERSION` is the
# latest of them that the host likes as well as its candidate. Where it likes none as well, the candidate has to do.
apt_security_fixes() {
  say "$versions" | awk '
    $4 ~ /C/ && $4 ~ /L/ { wanted_priority[$1] = $3 }
    $4 ~ /S/ && $4 ~ /L/ {
      print "fix", $1, $2
      if ($1 in wanted_priority && !($1 in aimed) && $3 >= wanted_priority[$1]) {
        aimed[$1] = 1
        if ($4 !~ /C/) print "aim", $1, $2
      }
      # This version is the candidate or older, so the candidate has its fix.
      if ($1 in wanted_priority) print "candidate-fixes", $1
    }'
}

apt_plan_security() {
  local fixes aims upgrades fallback=''
  fixes=$(apt_security_fixes)
  [ -n "$fixes" ] || return 0
  aims=$(say "$fixes" | sed -n 's/^aim //p')
  if [ -n "$aims" ]; then
    upgrades=$(apt_upgrade_to "$aims") || { say "$upgrades" && return 1; }
    # A fix may need a package in just its own version, while the host's candidate for that is a later one.
    if say "$aims" | sed 's/^/upgrades /' | grep -qvxF "${upgrades:-none}"; then fallback=$(apt_upgrade) || fallback=''; fi
  else
    upgrades=$(apt_upgrade) || { say "$upgrades" && return 1; }
  fi
  printf '%s\n' "$fixes" "$upgrades" "$fallback" "$versions" | awk '
    $1 == "fix" && NF == 3 { if (!($2 in latest_fix)) latest_fix[$2] = $3 ""; next }
    $1 == "candidate-fixes" && NF == 2 { may_take[$2] = 1; next }
    $1 == "upgrades" && NF == 3 { if ($2 in may_take && !($2 in taken)) print "take", $2, (taken[$2] = $3 ""); next }
    NF != 4 || !($1 in latest_fix) { next }
    $4 ~ /C/ { passed_candidate[$1] = 1; phased[$1] = $4 ~ /P/ }
    $2 "" == latest_fix[$1] {
      print "keep", $1, $2, (!($1 in passed_candidate) ? "priority" : phased[$1] && !($1 in taken) ? "phased" : "kept")
    }'
}

# apt_plan_upgrade set|packages
apt_plan_upgrade() {
  local upgrades
  if [ "$1" = packages ] && ! say "$versions" | grep -q ' -[A-Z]*P[A-Z]*$'; then
    # Phasing is all that the simulation of these versions would not show, and one run of apt is saved.
    upgrades=$(say "$versions" | awk '$4 ~ /C/ { print "upgrades", $1, $2 }')
  else
    upgrades=$(apt_upgrade) || { say "$upgrades" && return 1; }
  fi
  # A candidate that is not later is a pin's downgrade. apt 2.4 makes no candidate of a version that it phases.
  printf '%s\n' "$upgrades" "$versions" | awk -v kind="$1" '
    $1 == "upgrades" && NF == 3 { upgrades[$2] = $3 ""; next }
    $4 !~ /L/ { next }
    $1 in upgrades && upgrades[$1] == $2 "" { print "take", $1, $2; next }
    $4 ~ /C/ || ($4 ~ /P/ && $3 == 1) { print "keep", $1, $2, ($4 ~ /P/ ? "phased" : "kept"); next }
    $4 ~ /B/ { print (kind == "packages" ? "keep" : "pass"), $1, $2, "priority" }'
}

# A company's mirror may have an origin of its own, and is then known by the system's packages in it.
apt_has_system_source() {
  say "$sources" | grep -qv '^foreign ' || apt-cache madison base-files dpkg libc6 | grep -q ' Packages$'
}

apt_plan() {
  local kind="$1" sources versions
  shift
  case $kind in advisory | cve) apt_plan_fixes "$dry_run_item"; return ;; esac
  apt_read_sources || return
  [ -n "$sources" ] || { say no-data no-repository && return; }
  if [ "$kind" = packages ]; then
    apt_read_versions "$@" && apt_plan_upgrade packages
    return
  fi
  case "$1$NL$sources" in
  all*) apt_has_system_source || { say no-data no-repository && return; } ;;
  *"${NL}security "*) ;;
  *) say no-data no-security-source && return ;;
  esac
  # shellcheck disable=SC2046
  apt_read_versions $(say "$database" | awk '$6 != "not-installed" && $6 != "config-files" { print $2 ":" $3 }') || return
  if [ "$1" = all ]; then apt_plan_upgrade set; else apt_plan_security; fi
}

apt_offers() {
  local sources='' versions upgrades=''
  apt_read_versions "$@" || return
  # Only an upgrade shows whether a phased rollout has reached this machine.
  if say "$versions" | grep -q ' -[A-Z]*P[A-Z]*$'; then
    upgrades=$(apt_upgrade) || { say "$upgrades" && return 1; }
  fi
  printf '%s\n' "$upgrades" "$versions" | awk '
    $1 == "upgrades" && NF == 3 { upgrades[$2, $3] = 1; next }
    $4 ~ /O/ { print "offer", $1, $2, $3 }
    $4 ~ /C/ { print "candidate", $1, $2 }
    NF && $3 < 0 { print "withheld", $1, $2, "priority"; next }
    $4 ~ /P/ && $4 ~ /L/ && ($4 ~ /C/ || $3 == 1) && !(($1, $2) in upgrades) { print "withheld", $1, $2, "phased" }'
}
