# shellcheck shell=dash
# What the worker can ask of a Linux host. Each operation prints records, one a line, and then `end`.
#
# The program for a real host has real-host.sh, and the one for a practice host has practice-host.sh. Each provides:
#   identify           enters the working folder, and sets $state, $hook_folder, $boot, $machine, $os and $driver
#   after_locking      runs each time that the host's lock has been taken
#   start_unit         runs the job under the service manager, if there is one, and waits for it
#   system_causes      adds the system's reasons for a reboot to $causes
#   say_kernel         prints `running-kernel` with its release, if the host boots one, and notes `booted-at`
#   say_old_code       prints `awaits-restart` with the packages of which services run old code, if it can tell,
#                      and `awaits-reexec` with those of which systemd itself does
#   stale_services     prints `stale-services` with their names, or nothing if it cannot tell; and what units.sh prints
#   disk_faults        calls `folder_faults` with the folders that an install writes to
#   any_manager        succeeds, and sets $holder, if something runs that a reboot must not cut off
#   reboot_host        reboots, or prints `refused`
# $driver names the package manager, or is `none`. managers/types.ts lists the functions that a manager provides.

facts() {
  # This is polled while the host goes down, when not even rpm should be running.
  if rebooting; then
    busy=
    read_causes
    judge
  else
    survey
  fi
  say_facts
}

probe() {
  check_commands
  [ "$driver" = none ] || note_host_state
  survey
  if has_questions; then
    local earlier="$database"
    if ! { [ -n "$quick" ] && simulate_needed; }; then
      resolve
      vet
      # Read last, so that an install that runs meanwhile cannot make a package look done.
      read_database
      [ "$database" = "$earlier" ] || read_causes
      judge
    fi
  fi
  vet_rollbacks
  [ -z "$asks_way_back" ] || [ "$driver" = none ] || look_for_ways_back
  add_contents
  [ -z "$index_time" ] || say "refreshed-at $index_time"
  say_facts
}

# A mark is only ever added to, so that a full disk cannot lose it. To remove one takes no room.
set_unfinished() {
  read_mark
  if [ -z "$unfinished" ]; then
    [ -n "$mark" ] || return 0
    true >"$state/unfinished"
  elif [ "$mark" != yes ]; then
    make_state
    say "yes${drained:+${NL}drained}" >"$state/unfinished"
  elif [ -n "$drained" ] && [ -z "$mark_drained" ]; then
    say drained >>"$state/unfinished"
  fi || cannot_write "$state/unfinished"
  persist "$state/unfinished"
}

clear_marks() {
  [ -d "$state" ] || return 0
  rm -f "$state/reboot" "$state/unfinished" "$state/failed-scripts" "$state/down-services" || cannot_write "$state"
  forget_missed_kernel
  persist
}

run_test() {
  limited "$seconds" "$command" /dev/null
  say "exit ${status:-timeout}"
}

read_journal() {
  say "boot $boot${NL}machine $machine"
  [ ! -e "$state/journal" ] || awk '{ print "entry " $0 }' "$state/journal" || die "$state/journal cannot be read"
}

main() {
  set -f
  umask 022
  export LC_ALL=C
  exec </dev/null
  # The login's environment must not be able to preset these.
  entries='' notes='' offers='' causes='' database='' before='' refreshed='' index_time='' in_job='' paused='' holder=''
  grace=10 at_limit=: sifted_lines='' spare_tmp='' listed='' unsteady='' thorough=''
  # Until a package manager is found, the host has none, and so none of a manager's traits.
  driver=none family=none reading_runs_manager='' reruns_failed_scripts='' flags_reboots='' reviewed_lines=''
  identify
  dir=$state/jobs/$job
  "$1"
  say end
}
