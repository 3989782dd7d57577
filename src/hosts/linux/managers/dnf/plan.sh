# shellcheck shell=dash
# What dnf would do.

RELEASE_FILE=/etc/dnf/vars/releasever

# Sets $output, or prints it and fails. Exit code 100 says that there are updates.
dnf_query() {
  # shellcheck disable=SC2086
  output=$("$dnf_program" -q $dnf_unlocked "$@" 2>&1) || [ $? = 100 ] || { say "$output" && return 1; }
}

# Also sees what excludes and version locks hide: that is deferred, not done.
dnf_query_all() {
  if [ -n "$is_dnf5" ]; then
    dnf_query --setopt=disable_excludes='*' "$@"
  else
    dnf_query --disableexcludes=all --disableplugin=versionlock "$@"
  fi
}

# dnf_declined RECORD ARGUMENT...: has dnf work out a transaction, and prints `RECORD ID VERSION REPLACED...` for each
# package that it would bring. Declining is an error to dnf, so the table tells whether it found a solution.
dnf_declined() {
  local record="$1" output
  shift
  # shellcheck disable=SC2086
  output=$("$dnf_program" $dnf_unlocked $barred --assumeno --setopt=install_weak_deps=False "$@" 2>&1)
  case $output in *'Transaction Summary'* | *'Nothing to do'*) ;; *) say "$output" && return 1 ;; esac
  case $record$output in brings*"${NL}Downgrading"*) say 'Error: it would downgrade another package' && return 1 ;; esac
  say "$output" | awk -v record="$record" '
    function end_package() { if (package != "") print record, package; package = "" }
    /^[^ ]/ { end_package(); taking = /^(Upgrading|Installing)/; row = ""; next }
    !taking { next }
    # dnf 4 has NAME.ARCH here. dnf 5 has NAME ARCH, and also lists the version that an upgrade replaces.
    $1 == "replacing" {
      old = NF > 3 ? $2 "." $3 : $2
      match(old, /\.[^.]*$/)
      if (substr(old, 1, RSTART - 1) != name) package = package " " substr(old, 1, RSTART - 1) ":" substr(old, RSTART + 1)
      next
    }
    # A long name pushes the rest of its row to the next line.
    /^ [^ ]/ { end_package(); row = "" }
    /^ [^ ]/ || row != "" {
      row = row " " $0
      if (split(row, field, " ") < 3) next
      sub(/^0:/, "", field[3])
      name = field[1]; package = name ":" field[2] " " field[3]; row = ""
    }
    END { end_package() }'
}

# Reads the listing of check-update in $output, and prints `RECORD ID VERSION REPLACED...`.
dnf_listed_updates() {
  say "$output" | awk -v record="$1" '
    function id(package) { match(package, /\.[^.]*$/); return substr(package, 1, RSTART - 1) ":" substr(package, RSTART + 1) }
    # A row starts with NAME.ARCH, which headings and warnings do not. A long name pushes the rest to the next line.
    row != "" && /^ / { $0 = row $0 }
    { row = $1 ~ /\.[a-z][a-z0-9_]*$/ ? $0 : ""; is_replaced = /^ / }
    split(row, field, " ") < 3 { next }
    { row = "" }
    field[1] ~ /\.(no)?src$/ || field[2] !~ /-/ { next }
    is_replaced { print record, update, id(field[1]); next }
    { update = id(field[1]) " " field[2]; print record, update }'
}

# Sets $advisories to `ADVISORY IS_SECURITY IS_INSTALLED ID VERSION SEVERITY|-` for all that concern an installed package.
# With --with-cve, ADVISORY is a CVE.
dnf_read_advisories() {
  local output
  dnf_query_all updateinfo list --all "$@" || return
  advisories=$(say "$output" | awk '
    { is_installed = sub(/^i +/, "") }
    {
      for (f = 3; f <= NF; f++) if (match($f, /-[^-]+-[^-]+\.[a-z][a-z0-9_]*$/)) {
        name = substr($f, 1, RSTART - 1); version = arch = substr($f, RSTART + 1)
        sub(/\.[^.]+$/, "", version); sub(/.*\./, "", arch)
        # dnf 4 writes Important/Sec., and dnf 5 has a column for it.
        severity = $(f - 1)
        if (!sub(/\/Sec\.$/, "", severity) && f == 3) severity = "-"
        # Oracle lists its Ksplice and FIPS builds for hosts that cannot have them. Those that can see them as updates.
        if (arch != "src" && version !~ /ksplice|_fips/) print $1, ($2 ~ /Sec\.$|^security$/), is_installed, name ":" arch, version, severity
      }
    }')
}

# shellcheck disable=SC2086
dnf_advice() {
  local advisories option
  dnf_ready
  for option in '' --with-cve; do
    dnf_read_advisories $option || return
    say "$advisories" | awk '$2 { print "advises", $4, $5, $1, $6 }'
  done
}

# Sets $selection to dnf's option for a set, an advisory or a CVE, and $fixes to the versions that its advisories
# name. Sets $lack if the advisories cannot answer, and $doubt if they do not list the one that is asked for.
dnf_select() {
  local advisories id='' ids packages
  # CentOS publishes no advisories, whatever a mirror may add.
  case "$1 $os" in 'set centos'* | 'cve centos'*) lack='no-data no-data' && return ;; esac
  if [ "$1" = cve ]; then dnf_read_advisories --with-cve; else dnf_read_advisories; fi || return
  [ "$1" != cve ] || advisories=$(say "$advisories" | grep '^CVE-[0-9]')
  ids=$(say "$advisories" | awk '{ print $1 }') packages=$(say "$advisories" | awk '{ print $4 }')
  if [ "$1" = set ]; then
    lack=$(rpm_lack_of_advisories "$1" "$2" "$ids" "$packages")
  else
    id=$(say "$ids" | grep -ixF -m 1 "$2") || id=$2 doubt=$(rpm_lack_of_advisories "$1" "$2" "$ids" "$packages")
  fi
  case $1$is_dnf5 in
  set*) selection=--security ;;
  advisory1) selection=--advisories=$id ;;
  cve1) selection=--cves=$id ;;
  *) selection=--$1=$id ;;
  esac
  fixes=$(say "$advisories" | awk -v id="$id" '(id == "" ? $2 : $1 == id) && !$3 { print "fix", $4, $5 }')
}

# Sets $lack if no enabled repository has any of the system's own packages. Most have its release package, and asking
# for that is quicker than listing all. Named packages may be a third party's, so for those any repository will do.
# shellcheck disable=SC2086
dnf_check_repositories() {
  local output only
  for only in "$(rpm_release '%{NAME}')" ''; do
    dnf_query_all repoquery --available --qf '%{name}\n' $only >/dev/null ||
      case $output in *'no enabled repositories'*) break ;; *) say "$output" && return 1 ;; esac
    if [ "$1" = packages ] && [ -n "$output" ]; then return 0; fi
    if rpm_includes_own_package "$output"; then return 0; fi
  done
  lack='no-data no-repository'
}

# Prints `keep` for what dnf knows of, and is not among the `take` records in $1. Where advisories name a version of a
# package, that version is what is asked for, and not the latest.
# shellcheck disable=SC2086
dnf_kept() {
  local output left
  dnf_query_all check-update $selection || return
  left=$(printf '%s\n' "$1" "$(dnf_listed_updates known)" "$fixes" |
    awk '$1 == "take" { taken[$2, $3] = 1; next } NF && !(($2, $3) in taken)')
  [ -n "$left" ] || return 0
  dnf_query check-update || return
  printf '%s\n' "$(dnf_listed_updates visible)" "$(say "$fixes" | sed 's/^fix/advised/')" "$left" | awk '
    $1 == "visible" { visible[$2, $3] = 1 }
    $1 == "advised" { advised[$2] = 1 }
    $1 == "known" { why[$2] = ($2, $3) in visible ? "kept" : "excluded" }
    # A fix that dnf does not list even without excludes has lost to a priority, or is in no repository.
    $1 == "fix" || ($1 == "known" && (NF > 3 || !($2 in advised))) {
      $1 = "keep"; $3 = $3 " " ($2 in why ? why[$2] : "priority"); print
    }'
}

# Amazon Linux 2023 reads the repository of one release, which never changes, unless it is told to follow the latest.
# A release that is named, and has the updates in $1, was moved on by hand, and they are what it was moved for.
dnf_frozen_release() {
  case $os in 'amzn 20'*) ;; *) return 1 ;; esac
  slurp "$RELEASE_FILE"
  [ "$text" != "latest$NL" ] && { [ -z "$text" ] || [ -z "$1" ]; }
}

# shellcheck disable=SC2086
dnf_plan() {
  local lack='' doubt='' selection='' fixes='' taken='' kept=''
  dnf_ready
  dnf_check_repositories "$1" || return
  case "$lack$1 $2" in 'set all') ;; set* | advisory* | cve*) dnf_select "$1" "$2" || return ;; esac
  if [ -z "$lack" ] && ! taken=$(dnf_declined take --setopt=best=False upgrade $selection); then
    case $taken in *'No advisory found'*) taken='' lack=$doubt ;; esac
    [ -n "$lack" ] || { say "$taken" && return 1; }
  fi
  # Under bans, only what it takes is of interest.
  [ -n "$lack$barred" ] || kept=$(dnf_kept "$taken") || { say "$kept" && return 1; }
  # The list of advisories leaves out a fix that has another name or architecture, and the upgrade does not.
  [ -n "$lack$taken$kept" ] || lack=$doubt
  if dnf_frozen_release "$taken"; then lack="no-data frozen-release $RELEASE_FILE"; fi
  say "${lack:-$taken$NL$kept}"
}

# shellcheck disable=SC2046
dnf_offers() {
  local output visible priorities
  dnf_ready
  set -- $(rpm_names "$@")
  dnf_query repoquery --available --qf 'visible %{name}:%{arch} %{evr} %{repoid}\n' "$@" || return
  visible=$output
  priorities=$(dnf_priorities)
  dnf_query check-update || return
  dnf_listed_updates candidate
  dnf_query_all repoquery --available --qf 'offer %{name}:%{arch} %{evr} %{repoid}\n' "$@" || return
  printf '%s\n' "$priorities" "$visible" "$output" | awk '
    $2 ~ /:(no)?src$/ { next }
    $1 == "priority" { priority[$2] = $3 }
    $1 == "visible" { visible[$2, $3] = 1; print "offer", $2, $3, -($4 in priority ? priority[$4] : 99) }
    $1 == "offer" && !(($2, $3) in visible) { print "offer", $2, $3, -9999; print "withheld", $2, $3, "excluded" }'
}

# dnf 4 has no command that prints these.
dnf_priorities() {
  set +f
  cat /etc/dnf/dnf.conf /etc/yum.repos.d/*.repo /etc/dnf/repos.override.d/*.repo 2>/dev/null |
    awk -F '[][= \t\r]+' '/^\[/ { repository = $2 } $1 == "priority" { print "priority", repository, $2 }'
  set -f
}
