# shellcheck shell=dash
# apt and dpkg.

apt_detect() { [ -s /var/lib/dpkg/status ] && command -v apt-get; }

apt_database() {
  # shellcheck disable=SC2016
  dpkg-query -W -f='dpkg ${Package} ${Architecture} ${Status} ${Version} ${Config-Version} @${db-fsys:Last-Modified}\n'
}

apt_contents() {
  local rows
  # shellcheck disable=SC2016
  rows=$(dpkg-query -W -f='${Status} ${Package}:${Architecture} ${Version} ${source:Package} ${source:Version}\n') || return
  say "$rows" | awk '$3 != "not-installed" && $3 != "config-files" { print "has", $4, $5, $6, $7 }'
}

# Its repositories have no advisories.
apt_advice() { :; }

# unattended-upgrades may let go of dpkg's locks between its steps, and gives up if it cannot have them back. Its own
# lock lasts for the whole run. unattended-upgrade-shutdown, which always runs, holds none.
apt_holder() {
  if [ -e /run/unattended-upgrades.lock ] && file_holder /run/unattended-upgrades.lock; then return 0; fi
  file_holder /var/lib/dpkg/lock-frontend /var/lib/dpkg/lock /var/cache/apt/archives/lock
}

apt_causes() {
  flag_causes
  # Debian updates a kernel under its old name too, and may leave no flag.
  local list="/var/lib/dpkg/info/linux-image-$1.list"
  [ -e "$list" ] || return 0
  read_boot_time
  [ "$(stat -c %Y "$list")" -le "$booted_at" ] || cause "cause linux-image-$1"
}

apt_refresh() {
  local output
  until output=$(apt-get -q -o APT::Update::Error-Mode=any update 2>&1); do
    # The lock on the lists has no timeout of its own.
    case $output in *'Could not get lock'*) ;; *) say "$output" && return 1 ;; esac
    file_holder /var/lib/apt/lists/lock || holder='another process'
    wait_a_second || { say "$output" && return 1; }
  done
  # Before version 2.1.16, apt only warns.
  case $output in *'Failed to fetch'*) say "$output" && return 1 ;; esac
}

# A read-only /usr is in order if apt is set up to remount it.
apt_writable() { { [ -w /usr ] && [ -w /var/lib/dpkg ]; } || apt-config dump DPkg::Pre-Invoke | grep -q remount; }

# apt_get OPTIONS PIN...
apt_get() {
  local options="$1" pin list=
  shift
  for pin; do
    case $pin in !*) ;; *) list="$list ${pin#+}" ;; esac
  done
  # Mark-Auto keeps a new dependency, such as a kernel, removable later.
  # The planner's dump is for debugging apt, and compressing it is half the time of a simulation.
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_MODE=l UCF_FORCE_CONFFOLD=1 \
    apt-get -q -y --no-remove --no-install-recommends -o APT::Get::Mark-Auto=true -o APT::Get::AutomaticRemove=false \
    -o DPkg::Lock::Timeout=0 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold \
    -o Dir::Log::Planner= ${barred:+-o "Dir::Etc::Preferences=$barred"} \
    $options install $list
}

# With these options apt takes no lock, and stops once it has listed its choice with the versions. A simulation also
# puts the steps in order, which takes longer than all the rest. Without Download-Only, apt would mark a package that
# is installed already as one that was asked for.
APT_LISTING='--print-uris -o APT::Get::Download-Only=true --show-upgraded -V -o quiet=1 -o APT::Output-Version=0'

# Prints `brings ID VERSION` for such a listing. Fails unless it is all upgrades and new packages, and can be read whole.
apt_read_listing() {
  awk '
    /^[^ ]/ { is_listed = /^The following (NEW packages will be installed|packages will be upgraded):$/ }
    is_listed && /^ .*\)$/ { version = $NF; gsub(/[()]/, "", version); print "brings", $1, version; found++ }
    /^[0-9]+ upgraded, [0-9]+ newly installed, 0 to remove / { counted = ($1 + $3) "" }
    /^[0-9]+ not fully installed/ { is_unsettled = 1 }
    END { exit is_unsettled || counted != found + 0 "" }'
}

# The install itself finds an order before it changes anything, so the listing will do unless $thorough is set.
apt_simulate() {
  local output record name first second
  if [ -z "$thorough" ] && output=$(apt_get "$APT_LISTING" "$@" 2>&1) && output=$(say "$output" | apt_read_listing); then
    say "$output"
    return
  fi
  output=$(apt_get -s "$@" 2>&1) || { say "$output" && return 1; }
  while read -r record name first second _; do
    [ "$record" = Inst ] || continue
    case $first in \[*) first=$second ;; esac
    say "brings $name ${first#\(}"
  done <<EOF
$output
EOF
}

apt_configure() {
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l UCF_FORCE_CONFFOLD=1 \
    dpkg --force-confdef --force-confold --configure "$@"
}

# Prints name:architecture of the packages in a state.
apt_in_state() { apt_database | awk -v state="$1" '$6 == state { print $2 ":" $3 }'; }

apt_install() { apt_install_with '' "$@"; }

# apt_install_with OPTIONS PIN...
apt_install_with() {
  local earlier="$database" waiting
  apt_get "$@" && return
  # After a failed script apt may leave other packages unpacked. Naming them does not run that script again.
  if [ "$(apt_database)" != "$earlier" ] && ! apt_holder; then
    waiting=$(apt_in_state unpacked)
    # shellcheck disable=SC2086
    [ -z "$waiting" ] || apt_configure $waiting
  fi
  return 100
}

apt_review() {
  [ "$1" != 0 ] || return 0
  read_log | awk '
    /^--- / { ran = locked = 0; complaint = ""; split("", culprits) }
    /^(Preparing to unpack|Setting up|E: Sub-process \/usr\/bin\/dpkg)/ { ran = 1 }
    /^E: (Could not get lock|Unable to (lock|acquire))/ { locked = 1 }
    /^E: / { complaint = complaint " " $0 }
    /^dpkg: error processing package .*/ { name = $5; sub(/:.*/, "", name); getline; if (!/^ dependency problems/) culprits[name] = 1 }
    /^dpkg: error processing archive / {
      name = $5
      if (!sub(/.*apt-dpkg-install-[^\/]*\/[0-9]+-/, "", name)) sub(/.*\//, "", name)
      sub(/_.*/, "", name)
      culprits[name] = 1
    }
    END {
      print "complaint" substr(complaint, 1, 600)
      if (!ran) print (locked ? "locked" : "refused")
      for (name in culprits) print "culprit", name
    }'
}

apt_repair() { apt_repair_with '' "$@"; }

# apt_repair_with OPTIONS PIN...
apt_repair_with() {
  local options="$1" pin name again=
  shift
  apt_configure -a
  # A script that has now failed is not run a third time.
  [ -z "$(apt_in_state half-configured)" ] || return 0
  for name in $(apt_in_state half-installed); do
    for pin; do
      case ${pin#+} in "$name="* | "${name%:*}="*) name=$pin ;; esac
    done
    again="$again $name"
  done
  # shellcheck disable=SC2086
  [ -z "$again$(apt_in_state unpacked)" ] || apt_get "--fix-broken --reinstall $options" $again
}
