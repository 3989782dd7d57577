# shellcheck shell=dash
# What a real host does, and a practice host only pretends. main.sh describes these functions.

identify() {
  local key value id='' release=''
  cd / || die 'its folder is gone'
  # shellcheck disable=SC3067
  [ -O /etc/passwd ] || die 'the login is not root, and the inventory forbids sudo'
  export PATH="/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH" HOME="${HOME:-/root}"
  # An install that fills /var must not keep a hook from putting the host back.
  hook_folder=/run/wavelock/hooks
  state=/var/lib/wavelock machine='' manager_folders=''
  # bash's here-documents then need no disk. This is not exported, so nothing else sees it.
  # shellcheck disable=SC2031
  [ -n "$TMPDIR" ] || [ ! -w /run ] || TMPDIR=/run
  read -r boot </proc/sys/kernel/random/boot_id
  [ ! -r /etc/machine-id ] || read -r machine </etc/machine-id
  [ ! -r /etc/os-release ] || while IFS='=' read -r key value; do
    value=${value#[\"\']}
    case $key in ID) id=${value%[\"\']} ;; VERSION_ID) release=${value%[\"\']} ;; esac
  done </etc/os-release
  os="${id:-linux}${release:+ $release}"
  choose_driver
}

# $managers and each NAME_traits are made from the registry.
choose_driver() {
  local manager
  for manager in $managers; do
    "${manager}_detect" >/dev/null || continue
    driver=$manager
    "${manager}_traits"
    return
  done
}

# A reboot ends every process, so one that has waited for the lock is still in the boot that it started in.
after_locking() { :; }

# A unit of its own outlives the login, and a restart of sshd by the update itself.
# KillMode spares the daemons that an install script starts.
start_unit() {
  if [ -d /run/systemd/system ] && (umask 077 && unit_script >"$dir/unit.$$"); then
    systemd-run --quiet --collect --wait --unit="wavelock-${dir##*/}-$$" --property=KillMode=process \
      /bin/sh "$dir/unit.$$" >/dev/null 2>&1
    rm -f "$dir/unit.$$"
  fi
  await_runner
}

# A unit starts without the login's proxy. That may hold a password, and any user can read a unit's settings and a
# process's arguments, so it goes through a script that removes itself.
unit_script() {
  awk -v quote="'" 'BEGIN {
    for (name in ENVIRON) if (tolower(name) ~ /^(https?|ftp|all|no)_proxy$/) {
      value = ENVIRON[name]
      gsub(quote, quote "\"" quote "\"" quote, value)
      print "export " name "=" quote value quote
    }
  }' && say "rm -f '$dir/unit.$$'${NL}exec /bin/sh '$dir/run.$$'"
}

system_causes() {
  local file running
  read -r running </proc/sys/kernel/osrelease
  cause "running $running"
  set +f
  # A container boots no kernel, whatever it has installed.
  [ -e /run/systemd/container ] || for file in /boot/vmlinu[xz]-*; do
    [ ! -e "$file" ] || cause "kernel ${file#/boot/vmlinu?-}"
  done
  set -f
  if [ "$driver" = none ]; then
    flag_causes
  # No package manager is started on a host that is going down.
  elif [ -z "$reading_runs_manager" ] || ! rebooting; then
    "${driver}_causes" "$running"
  fi
}

say_kernel() {
  local running
  read -r running </proc/sys/kernel/osrelease
  [ -e /run/systemd/container ] || say "running-kernel $running"
  read_boot_time
  note "booted-at $booted_at"
}

disk_faults() {
  local folder
  # shellcheck disable=SC2086
  set -- "$state" /var /tmp $manager_folders
  # These are read-only on purpose on many systems.
  for folder in /usr /boot; do
    [ ! -w $folder ] || set -- "$@" $folder
  done
  folder_faults "$@"
}

# Wider than the locks: a manager that only downloads or refreshes must not be cut off either.
any_manager() {
  local file name
  manager_running && return
  set +f
  set -- /proc/[0-9]*/comm
  set -f
  for file; do
    read -r name 2>/dev/null <"$file" || continue
    contains "$manager_processes" "$name" || continue
    file=${file%/comm}
    # One that has ended stays listed until its parent collects it.
    [ -e "$file/exe" ] && name_holder "${file#/proc/}" && return
  done
  return 1
}

reboot_host() {
  local output
  # Above 128, the shutdown itself has killed the command.
  output=$(reboot 2>&1) || [ $? -gt 128 ] || say "refused ${output##*"$NL"}"
}
