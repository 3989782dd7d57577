# shellcheck shell=dash
# What zypper would do. Patches are resolved to packages, so that a frozen plan holds exact versions.

ZYPPER_CHANGE='--no-recommends --auto-agree-with-licenses --no-force-resolution'

# Sets $output, or prints it and fails. It takes no lock, so a probe neither waits for an install nor disturbs it.
zypper_query() {
  output=$(ZYPP_READONLY_HACK=1 zypper --non-interactive --non-interactive-include-reboot-patches --no-refresh "$@" 2>&1)
  zypper_status=$?
  # From 100 on the codes are information, such as 104 for no match and 106 for a skipped repository.
  case $zypper_status in 0 | 10[0-46]) return 0 ;; esac
  say "$output" | sed 's/<description>/\n/; s/<[^>]*>//g'
  return 1
}

# Runs an awk program over the XML in $output, with a tag to each record.
zypper_xml() {
  local rules="$1"
  shift
  say "$output" | awk "$@" '
    function attribute(name) {
      if (!match($0, " " name "=\"[^\"]*\"")) return ""
      return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
    }
    function id() { return attribute("name") ":" attribute("arch") }
    BEGIN { RS = "<" }'"$rules"
}

# Reads the summary of a dry run in $output, and prints `RECORD ID VERSION` for each package that it brings.
# shellcheck disable=SC2016
zypper_brought() {
  zypper_xml '
    /^\/?to-/ { taking = /^to-(upgrade|install)/ }
    taking && $1 == "solvable" && attribute("type") == "package" { print record, id(), attribute("edition") }' -v record="$1"
}

# The same as `take` records. A summary does not say which package replaces which, so that is looked up.
# shellcheck disable=SC2016
zypper_taken() {
  local taken old replacers=''
  taken=$(zypper_brought take)
  for old in $(zypper_xml '/^\/?to-/ { going = /^to-remove/ } going && attribute("type") == "package" { print id() }'); do
    zypper_query --xmlout search --details --match-exact --obsoletes "${old%:*}" || return
    replacers=$replacers$NL$(zypper_xml '$1 == "solvable" { print "replaces", id(), attribute("edition"), old }' -v old="$old")
  done
  printf '%s\n' "$replacers" "$taken" | awk '
    $1 == "replaces" && !seen[$0]++ { replaced[$2, $3] = replaced[$2, $3] " " $4 }
    $1 == "take" { print $0 replaced[$2, $3] }'
}

# Sets $rows to `ID VERSION IS_LOCKED REPOSITORY` for each version of the packages. Only the table shows locks.
zypper_read_rows() {
  zypper_query search --details --match-exact -t package "$@" || return
  rows=$(say "$output" | awk -F ' *[|] *' 'NF >= 6 && $3 == "package" { print $2 ":" $5, $4, ($1 ~ /l/), $6 }')
}

# Takes the `take` records and lines "ID VERSION [WHY]", and prints `keep` for those that are not taken as they are.
# shellcheck disable=SC2046
zypper_kept() {
  local left rows
  left=$(printf '%s\n' "$1" "$2" | awk '
    $1 == "take" { taken[$2, $3] = 1; sub(/:.*/, "", $2); taken[$2, $3] = 1; next }
    NF && !(($1, $2) in taken)')
  [ -n "$left" ] || return 0
  zypper_read_rows $(rpm_names $(say "$left" | awk '{ print $1 }')) || return
  printf '%s\n' "$rows" left "$left" | awk '
    $0 == "left" { is_left = 1; next }
    { name = $1; sub(/:.*/, "", name) }
    !is_left { if ($3) locked[name] = 1; next }
    { print "keep", $1, $2, (NF > 2 ? $3 : name in locked ? "excluded" : "declined") }'
}

# shellcheck disable=SC2016,SC2086
zypper_plan_update() {
  local taken
  zypper_query --xmlout update --dry-run $ZYPPER_CHANGE || return
  taken=$(zypper_taken) || { say "$taken" && return 1; }
  say "$taken"
  zypper_query --xmlout list-updates --all || return
  zypper_kept "$taken" "$(zypper_xml '$1 == "update" { print id(), attribute("edition") }')"
}

# Prints "ID VERSION PATCH" for what the patches fix. A patch conflicts with the versions that it replaces.
zypper_conflicts() {
  zypper_query info --conflicts -t patch "$@" || return
  say "$output" | awk '
    /^Name *:/ { patch = $NF }
    /^[^ ]/ { taking = /^Conflicts/ }
    taking && NF >= 3 && $(NF - 1) == "<" && $(NF - 2) !~ /^srcpackage:|\.(no)?src$/ {
      id = $(NF - 2)
      if (match(id, /\.(noarch|x86_64(_v[0-9])?|i[3-6]86|aarch64|armv[67]h?l|ppc(64(le)?)?|s390x?|riscv64)$/))
        id = substr(id, 1, RSTART - 1) ":" substr(id, RSTART + 1)
      print id, $NF, patch
    }'
}

# The same without the patch.
zypper_fixes() {
  local conflicts
  conflicts=$(zypper_conflicts "$@") || { say "$conflicts" && return 1; }
  [ -n "$conflicts" ] || { say 'Error: zypper names no package for a patch' && return 1; }
  say "$conflicts" | cut -d ' ' -f 1,2
}

# shellcheck disable=SC2016,SC2046
zypper_advice() {
  local output patches conflicts
  zypper_query --xmlout list-patches --all || return
  patches=$(zypper_xml '
    $1 == "update" {
      patch = attribute("name"); severity = attribute("severity"); cves = ""
      counts = attribute("category") == "security" && attribute("status") ~ /^(needed|unwanted|applied)$/
    }
    $1 == "issue" && attribute("type") == "cve" { cves = cves " " attribute("id") }
    /^\/update>/ && counts { print "patch", patch, (severity == "" ? "-" : severity), patch cves }')
  [ -n "$patches" ] || return 0
  conflicts=$(zypper_conflicts $(say "$patches" | awk '!seen[$2]++ { print $2 }')) || { say "$conflicts" && return 1; }
  # A patch names every architecture and subpackage, of which the host has few.
  printf '%s\n' "$database" "$patches" conflicts "$conflicts" | awk '
    $0 == "conflicts" { is_conflict = 1; next }
    !is_conflict && $1 == "rpm" { has[$2] = has[$2 ":" $3] = 1 }
    !is_conflict && $1 == "patch" { severity[$2] = $3; for (f = 4; f <= NF; f++) names[$2] = names[$2] " " $f }
    is_conflict && $1 in has {
      count = split(names[$3], list, " ")
      for (k = 1; k <= count; k++) print "advises", $1, $2, list[k], severity[$3]
    }'
}

# zypper gives up on all patches if one cannot be had, so a list that it refuses is tried in halves.
# shellcheck disable=SC2086
zypper_take_patches() {
  local first='' count=$(($# / 2)) refusal
  if zypper_query --xmlout install --dry-run $ZYPPER_CHANGE -t patch "$@" >/dev/null; then zypper_taken; return; fi
  # Exit code 4 is the solver's.
  [ "$zypper_status" = 4 ] || { refusal=$(say "$output" | sed 's/<[^>]*>//g') && say "$refusal" && return 1; }
  [ $count -gt 0 ] || return 0
  while [ $count -gt 0 ]; do
    first="$first $1" count=$((count - 1))
    shift
  done
  zypper_take_patches $first && zypper_take_patches "$@"
}

# Sets $patches to `NAME STATUS REPOSITORY IS_ASKED_FOR`. For a CVE, patches that name none are left out.
# shellcheck disable=SC2016
zypper_read_patches() {
  zypper_query --xmlout list-patches --all || return
  patches=$(zypper_xml '
    $1 == "update" {
      name = attribute("name"); status = attribute("status"); counts = kind != "cve"
      is_asked_for = kind == "set" ? attribute("category") == "security" : toupper(name) == toupper(wanted)
    }
    $1 == "source" { repository = attribute("alias"); gsub(/ /, "_", repository) }
    $1 == "issue" && attribute("type") == "cve" { counts = 1; if (attribute("id") == wanted) is_asked_for = 1 }
    /^\/update>/ && counts { print name, status, repository "-", is_asked_for }' -v kind="$1" -v wanted="$2")
}

# shellcheck disable=SC2086
zypper_plan_patches() {
  local patches samples needed_patches locked_patches fixes='' locked_fixes='' taken='' lack
  zypper_read_patches "$1" "$2" || return
  if [ "$1" = set ] || ! say "$patches" | grep -q ' 1$'; then
    # A few patches of each repository show whose packages it patches.
    samples=$(say "$patches" | awk 'NF && $2 != "not-needed" && ++count[$3] <= 5 { print $1 }')
    [ -z "$samples" ] || samples=$(zypper_fixes $samples) || { say "$samples" && return 1; }
    lack=$(rpm_lack_of_advisories "$1" "$2" "$(say "$patches" | awk '{ print $1 }')" "$(say "$samples" | awk '{ print $1 }')")
    [ -z "$lack" ] || { say "$lack" && return; }
  fi
  needed_patches=$(say "$patches" | awk '$4 && $2 == "needed" && !seen[$1]++ { print $1 }')
  locked_patches=$(say "$patches" | awk '$4 && $2 == "unwanted" { print $1 }')
  if [ -n "$needed_patches" ]; then
    taken=$(zypper_take_patches $needed_patches) || { say "$taken" && return 1; }
    fixes=$(zypper_fixes $needed_patches) || { say "$fixes" && return 1; }
  fi
  [ -z "$locked_patches" ] || locked_fixes=$(zypper_fixes $locked_patches) || { say "$locked_fixes" && return 1; }
  say "$taken"
  zypper_kept "$taken" "$(say "$locked_fixes" | sed '/./s/$/ excluded/')$NL$fixes"
}

# Sets $priorities to `priority NUMBER NAME` for each enabled repository.
# shellcheck disable=SC2016
zypper_read_repositories() {
  # Exit code 6 says that there is none.
  zypper_query --xmlout repos >/dev/null || [ "$zypper_status" = 6 ] || { say "$output" && return 1; }
  priorities=$(zypper_xml '$1 == "repo" && attribute("enabled") == 1 { print "priority", attribute("priority"), attribute("name") }')
}

# Sets $lack if no enabled repository has any of the system's own packages. See dnf_check_repositories.
# shellcheck disable=SC2086
zypper_check_repositories() {
  local rows only
  for only in "$(rpm_release '%{NAME}')" ''; do
    zypper_read_rows $only || return
    if rpm_includes_own_package "$(say "$rows" | grep -v '(System Packages)$')"; then return 0; fi
  done
  lack='no-data no-repository'
}

zypper_plan() {
  local output priorities lack=''
  zypper_read_repositories || return
  [ -n "$priorities" ] || { say no-data no-repository && return; }
  case "$1 $2" in
  packages*) zypper_plan_update ;;
  'set all')
    zypper_check_repositories || return
    if [ -n "$lack" ]; then say "$lack"; else zypper_plan_update; fi
    ;;
  *) zypper_plan_patches "$1" "$2" ;;
  esac
}

# shellcheck disable=SC2016,SC2046
zypper_offers() {
  local output priorities rows
  zypper_read_repositories && zypper_read_rows $(rpm_names "$@") || return
  printf '%s\n' "$priorities" "$rows" | awk '
    function from(f,    text) { for (; f <= NF; f++) text = text " " $f; return text }
    $1 == "priority" { priority[from(3)] = $2; next }
    !NF || /\(System Packages\)$/ { next }
    { print "offer", $1, $2, -(from(4) in priority ? priority[from(4)] : 99) }
    $3 { print "withheld", $1, $2, "excluded" }'
  # Unlike a search, this respects vendors, priorities and locks.
  zypper_query --xmlout list-updates || return
  zypper_xml '$1 == "update" { print "candidate", id(), attribute("edition") }'
}
