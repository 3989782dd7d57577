# shellcheck shell=dash
# zypper.

zypper_detect() { [ -d /etc/zypp ] && command -v zypper; }
zypper_writable() { rpm_writable; }
zypper_database() { rpm_database; }
zypper_contents() { rpm_contents; }
zypper_repair() { rpm_repair; }
zypper_holder() { rpm_holder || pid_file_holder /run/zypp.pid; }

zypper_causes() {
  local at name listed=
  ZYPP_READONLY_HACK=1 zypper --non-interactive needs-rebooting >/dev/null 2>&1
  case $? in
  0) cause evidence && return ;;
  102) ;;
  *) [ -e /run/reboot-needed ] || return 0 ;;
  esac
  cause flag
  # zypper does not say why, so name the packages that it would blame.
  [ ! -r /etc/zypp/needreboot ] || listed=$(awk '/^[^#]/ { sub(/^provides:/, ""); print $1 }' /etc/zypp/needreboot)
  read_boot_time
  # shellcheck disable=SC2086
  while read -r at name; do
    case $at in [0-9]*) [ "$at" -lt "$booted_at" ] || cause "cause $name" ;; esac
  done <<EOF
$(rpm -q --qf '%{INSTALLTIME} %{NAME}\n' --whatprovides 'installhint(reboot-needed)' $listed)
EOF
}

zypper_refresh() {
  # zypper can wait too, but the worker would not learn for whom.
  outwait pid_file_holder /run/zypp.pid || { say "Could not get lock: $holder has it." && return 1; }
  ZYPP_LOCK_TIMEOUT=$manager_wait zypper --non-interactive --quiet refresh
}

# Sets $list to the arguments of `zypper install`.
zypper_arguments() {
  local pin id
  list="$ZYPPER_CHANGE --name"
  for pin; do
    pin=${pin#+}
    id=${pin%%=*}
    case $id in !*) ;; *:*) list="$list ${id%:*}.${id#*:}=${pin#*=}" ;; *) list="$list $pin" ;; esac
  done
}

# shellcheck disable=SC2086
zypper_simulate() {
  local output list
  zypper_arguments "$@"
  zypper_query --xmlout install --dry-run $list || return
  case $output in *'<to-downgrade'*) say 'Error: it would downgrade another package' && return 1 ;; esac
  zypper_brought brings
}

zypper_install() {
  local list
  zypper_arguments "$@"
  # shellcheck disable=SC2086
  zypper --non-interactive install $list
}

zypper_review() {
  local status="$1"
  [ "$status" != 106 ] || say "warning repository $(read_log | grep -aE "^(Warning: Skipping|Repository .* invalid)" | tr '\n' ' ')"
  case $status in 102 | 103 | 106) status=0 ;; esac
  rpm_review "$status" '^[(] *[0-9]+/[0-9]+[)] Installing' 'System management is locked|transaction lock'
}
