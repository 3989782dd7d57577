# shellcheck shell=dash
# dnf 4 and 5, also under the name yum.

# Also sets $dnf_program.
dnf_detect() {
  [ -d /etc/dnf ] || return 1
  for dnf_program in dnf dnf5 yum; do
    command -v $dnf_program && return
  done
  return 1
}

# Sets $is_dnf5, and $dnf_unlocked to the option that keeps a query from waiting for an install, where one is needed.
dnf_ready() {
  is_dnf5='' dnf_unlocked=''
  # shellcheck disable=SC3013
  [ "/usr/bin/$dnf_program" -ef /usr/bin/dnf5 ] || return 0
  is_dnf5=1
  case $("$dnf_program" --help 2>&1) in *--skip-file-locks*) dnf_unlocked=--skip-file-locks ;; esac
}

dnf_writable() { rpm_writable; }
dnf_database() { rpm_database; }
dnf_contents() { rpm_contents; }
dnf_repair() { rpm_repair; }

dnf_holder() {
  rpm_holder /run/dnf/rpmtransaction.lock /var/lib/dnf/system-repo.lock /usr/lib/sysimage/libdnf5/system-repo.lock ||
    pid_file_holder /var/lib/dnf/rpmdb_lock.pid /var/cache/dnf/download_lock.pid /var/cache/dnf/metadata_lock.pid
}

dnf_causes() {
  local output bullet name
  dnf_ready
  # It exits 1 both for "reboot" and for its own errors, so only its words count.
  # shellcheck disable=SC2086
  output=$(timeout 60 "$dnf_program" $dnf_unlocked --disablerepo='*' needs-restarting -r 2>&1)
  case $output in
  *'Reboot is required'*) cause flag ;;
  *'Reboot should not be necessary'*) cause evidence ;;
  esac
  while read -r bullet name; do
    [ "$bullet" != '*' ] || cause "cause $name"
  done <<EOF
$output
EOF
}

# shellcheck disable=SC2086
dnf_refresh() {
  # dnf 4 would wait for this lock without end, and without a word to the worker.
  outwait pid_file_holder /var/cache/dnf/metadata_lock.pid || { say "Could not get lock: $holder has it." && return 1; }
  dnf_ready
  "$dnf_program" -q $dnf_unlocked --refresh --setopt='*.skip_if_unavailable=False' makecache && return
  # The other repositories are still worth having.
  "$dnf_program" -q $dnf_unlocked --refresh --setopt='*.skip_if_unavailable=True' makecache >/dev/null 2>&1
  return 1
}

# Sets $options and $specs to the arguments of `upgrade` that install the pins.
dnf_arguments() {
  local pin id
  options=--setopt=best=True specs=
  for pin; do
    id=${pin%%=*}
    case $id in *:*) pin=${id%:*}-${pin#*=}.${id#*:} ;; *) pin=$id-${pin#*=} ;; esac
    # `upgrade` takes no new package, so a dependency gets its version by the exclusion of later ones.
    case $pin in +*) ;; !*) options="$options --exclude=${pin#!}" ;; *) specs="$specs $pin" ;; esac
  done
  # Without a package it would upgrade everything.
  [ -n "$specs" ]
}

# dnf 5 takes an exact version that changes to or from noarch only by `install`.
dnf_wants_install() { grep -q 'installed for a different architecture'; }

# dnf_brings_all BROUGHT PIN...: as long as it has something to do, dnf passes over a locked version without a word.
dnf_brings_all() {
  local brought="$1" pin
  shift
  for pin; do
    case $pin in [+!]*) continue ;; esac
    case $brought in *"brings ${pin%%=*}"[:\ ]*) ;; *) say "Error: it leaves out $pin" && return 1 ;; esac
  done
  say "$brought"
}

# shellcheck disable=SC2086
dnf_simulate() {
  local options specs brought
  dnf_ready
  dnf_arguments "$@" || return
  brought=$(dnf_declined brings $options upgrade $specs) ||
    { say "$brought" | dnf_wants_install && brought=$(dnf_declined brings $options install $specs); } ||
    { say "$brought" && return 1; }
  dnf_brings_all "$brought" "$@"
}

# shellcheck disable=SC2086
dnf_install() {
  local options specs
  dnf_ready
  dnf_arguments "$@" || return
  options="$options $barred -y --setopt=install_weak_deps=False"
  # dnf 5 always waits for its lock. The job has seen that free a moment ago.
  [ -n "$is_dnf5" ] || options="$options --setopt=exit_on_lock=True"
  # A transaction empties the cache, which has the files for this job's rollbacks too.
  [ -z "$rollbacks" ] || options="$options --setopt=keepcache=True"
  "$dnf_program" $options upgrade $specs && return
  tail -n 5 "$dir/log" | dnf_wants_install && "$dnf_program" $options install $specs
}

dnf_review() { rpm_review "$1" '^Running transaction$' 'already locked by|transaction lock|Failed to obtain .*lock'; }
