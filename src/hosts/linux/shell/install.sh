# shellcheck shell=dash
# The install job. It runs detached, under the host's lock, and may be the second run of a job that was cut short.

FRESH_INDEX_SECONDS=120

# Keeps a note for a later run of this job too.
remember() {
  note "$@"
  append "$dir/progress" "$*"
}

# item_entry N MEMBERS
item_entry() {
  local author
  select_author "$1"
  entry "$2,$author"
}

# Records that work on these items is about to start. Nothing may change on the host before this has returned.
begin() {
  local n
  [ -n "$begun" ] || remember "began $boot"
  begun=1
  for n; do
    contains "$announced" "$n" && continue
    announced="$announced $n"
    remember "tried $n"
    item_entry "$n" "\"event\":\"install\"$also_journal"
  done
  write_journal
  # shellcheck disable=SC2086
  persist "$state/journal" "$dir/progress" "$dir" "$state/jobs" $also_persist
}

# A run that only waited has left no progress, and so is no interruption. Sets $spent if nothing more may be tried.
read_progress() {
  local record rest runs=0
  [ -s "$dir/progress" ] || return 0
  slurp "$dir/progress"
  note "$text"
  while read -r record rest; do
    case $record in
    began)
      runs=$((runs + 1))
      [ "$rest" != "$boot" ] || spent=killed
      ;;
    verdict) judged="$judged ${rest%% *}" ;;
    esac
  done <"$dir/progress"
  [ $runs -lt 2 ] || spent=${spent:-power}
  [ -n "$spent" ] || note repaired
  [ "$spent" = killed ] || note rebooted-since
  [ ! -s "$dir/before" ] || before=$(cat "$dir/before") changed=1
}

# begin_transaction first|back|repair PINS [BANS]
begin_transaction() {
  local record n owner owners='' also_persist="$state/transaction $dir/before" also_journal="$cut_packages"
  if [ -z "$changed" ]; then
    before="$database${NL}snapshot"
    say "$before" >"$dir/before" || cannot_write "$dir/before"
  fi
  remember "$shares"
  while read -r record n _ owner; do
    [ "$owner" != 1 ] || contains "$owners" "$n" || owners="$owners $n"
  done <<EOF
$shares
EOF
  say "$boot $$ $1 $2${3:+$NL$3}" >"$state/transaction" || cannot_write "$state/transaction"
  # shellcheck disable=SC2086
  begin $owners
}

review_repair() {
  local pins="$1"
  "${driver}_review" 0
}

# Whichever job comes first after the power loss repairs, and a repair that was itself cut short is not repeated.
repair_after_power_loss() {
  local written_in kind cut_pins cut_bans repair sifted_lines="$reviewed_lines"
  [ -s "$state/transaction" ] && read -r written_in _ kind cut_pins <"$state/transaction" || return 0
  [ "$written_in" != "$boot" ] && [ -z "$spent" ] || return 0
  case $kind in first) repair=repair ;; back) repair=repair_downgrade ;; *) return 0 ;; esac
  read_database
  judge
  # dpkg tells the packages that it was working on from those that only waited their turn. rpm does not.
  [ "$family" != deb ] ||
    cut_packages=",\"cut\":[$(say "$database" | awk '$6 ~ /^half-/ { printf "%s\"%s\"", (n++ ? "," : ""), $2 }')]"
  # A repair may have to choose among a package's alternatives, and must not take one that was banned.
  cut_bans=$(sed 1d "$state/transaction")
  begin_transaction repair "$cut_pins"
  changed=1
  note repaired
  say "--- $driver repairs: $cut_pins"
  # shellcheck disable=SC2086
  capped "$dir/log" without "$cut_bans" "${driver}_$repair" $cut_pins
  # Only the review keeps a record of an rpm script that failed.
  [ "$family" != rpm ] || review_repair "$cut_pins" >/dev/null
  true >"$state/transaction"
}

# transact first|back: installs $pins, or goes back to them.
# Sets $went to done, locked or refused (nothing ran), or partly (a script failed, and $culprits has grown).
# shellcheck disable=SC2086
transact() {
  local record rest exit_code verb=install bans='' sifted_lines="$reviewed_lines"
  if [ "$1" = back ]; then verb=downgrade; else bans=$(exclusion_record joint-bans); fi
  begin_transaction "$1" "$pins" "$bans"
  if [ -e "$dir/log.sifted" ] || [ -e "$dir/log.unread" ]; then rm -f "$dir/log.sifted" "$dir/log.unread"; fi
  say "--- $driver: $pins"
  capped "$dir/log" without "$bans" "${driver}_$verb" $pins
  exit_code=$?
  # If the disk is full now, the log may lack the manager's last words.
  printf '%8192s' '' 2>/dev/null >>"$dir/spare" || { free_spare && true >"$dir/log.unread"; }
  free_spare
  reply=$("${driver}_review" $exit_code)
  true >"$state/transaction"
  went='done'
  while read -r record rest; do
    case $record in
    locked | refused) [ -e "$dir/log.unread" ] || went=$record ;;
    unwritable) cannot_write "$rest" ;;
    culprit)
      contains "$culprits" "$rest" || went=partly culprits="$culprits $rest"
      remember "culprit $rest"
      ;;
    warning | complaint) note "$record $rest" ;;
    esac
  done <<EOF
$reply
EOF
  case $went in
  locked | refused) [ -n "$changed" ] || remember void ;;
  *) changed=1 ;;
  esac
}

# What is left after a failed script may be installed only if that does not run the script again.
spares_culprits() {
  local name
  # shellcheck disable=SC2086
  simulate_without "$(exclusion_record joint-bans)" $pins || return 1
  for name in $culprits; do
    case $reply in *"brings $name "* | *"brings $name:"*) return 1 ;; esac
  done
}

# The visit's inspection may have refreshed the index just now. A drained host then need not wait for its mirror again.
has_fresh_index() {
  [ "$refreshed_at" -gt 0 ] || return 1
  local age=$(($(date +%s) - refreshed_at))
  [ $age -ge 0 ] && [ $age -le $FRESH_INDEX_SECONDS ]
}

# Succeeds only if every item can go in. A hook may have changed the host's sources since that refresh, so any other
# answer is forgotten, to be asked again after a new one.
vet_without_refresh() {
  [ -z "$refreshed" ] && has_fresh_index || return 1
  local n due="$open $needed" earlier_notes="$notes" is_in_doubt
  refreshed=earlier
  resolve
  vet
  is_in_doubt=$gone
  for n in $due; do contains "$needed" "$n" || is_in_doubt=1; done
  [ -n "$is_in_doubt" ] || return 0
  notes=$earlier_notes offers='' refreshed=''
  judge
  return 1
}

install_packages() {
  local vetted='' retried='' measured='' culprits='' went trouble
  # A manager that has outlived an earlier run still writes to the log.
  [ -z "$spent" ] || capped "$dir/log" outwait manager_running
  while :; do
    outwait manager_running || { note "obstacle busy $holder" && return; }
    repair_after_power_loss
    # The fresh check.
    read_database
    judge
    has_questions || return
    if [ -n "$open$needed" ]; then
      [ -z "$spent" ] || { note "obstacle interrupted-$spent" && return; }
      # Such a manager would run the failed scripts again, whatever we ask it to install.
      [ -z "$reruns_failed_scripts" ] || [ -z "$unsettled" ] || { note "obstacle broken $unsettled" && return; }
    fi
    if [ -z "$vetted" ] && { [ -z "$quick" ] || [ -n "$retried" ]; }; then
      vet_without_refresh || { resolve; vet; }
      vetted=1
      continue
    fi
    # shellcheck disable=SC2086
    [ -z "$pins" ] || [ -n "$measured" ] || has_ample_room $pins || fit_room
    measured=1
    [ -n "$pins" ] || return
    [ -z "$culprits" ] || spares_culprits || return
    installed_sets=${installed_sets:-$sets}
    transact first
    case $went in
    done) return ;;
    locked)
      manager_running || holder='another process'
      wait_a_second || { note "obstacle busy $holder" && return; }
      ;;
    refused)
      if [ -n "$retried" ]; then
        # One item's missing file must not keep the others out.
        case $needed in *' '*) set_aside can_fetch && continue ;; esac
        return
      fi
      # The index may list a file that the repository has dropped.
      [ "$refreshed" != earlier ] || refreshed=''
      refresh
      # shellcheck disable=SC2034 # For a manager's simulation, which now must show which item was refused.
      retried=1 thorough=1 vetted='' offers=''
      ;;
    esac
  done
}

# An update can bring the next one to light, so the manager is asked once more.
verify_sets() {
  [ -n "$installed_sets" ] && [ -n "$changed" ] || return 0
  read_database
  # shellcheck disable=SC2086
  dry_run_sets ' again' $installed_sets
}

# Lets go of the lock while it waits, so that the wait of each job is bounded by itself.
await_reboot() {
  while rebooting; do
    [ "$reboot_wait" -gt 0 ] || return 1
    reboot_wait=$((reboot_wait - 1))
    exec 9>&-
    sleep 1
    lock_host
  done
}

finish_job() {
  local record n rest owed='' failed='' written_in='' result
  free_spare
  survey final
  while read -r record n rest; do
    case $record in
    owe) owed="$owed$boot $n $rest$NL" ;;
    uncover) append "$state/uncovered" "uncovered $n $rest" ;;
    journal) item_entry "$n" "\"event\":\"result\",$rest" ;;
    result) case $rest in failed*) failed=1 ;; esac ;;
    esac
  done <<EOF
$judgement
EOF
  if [ -n "$owed" ]; then
    [ ! -s "$state/owed" ] || read -r written_in _ <"$state/owed"
    [ "$written_in" = "$boot" ] || true >"$state/owed"
    printf %s "$owed" >>"$state/owed" || cannot_write "$state/owed"
  fi
  write_journal
  forget_installed_versions
  # In one piece, or a disk that is full for a moment could leave out a record and still take the last line.
  result=$(
    say_facts
    [ -z "$failed" ] || say_tail "$dir/log"
  )
  { say "$result" && say end; } >"$dir/result" || cannot_write "$dir/result"
  [ ! -s "$state/commands" ] || true >"$state/commands"
  # What was reported as needing a person is not repaired unasked after the next boot.
  if [ -n "$spent" ] && [ -s "$state/transaction" ]; then
    # A package manager that has outlived its job still counts as our work.
    if orphan_running; then say "$boot $$ abandoned"; fi >"$state/transaction.new"
    mv "$state/transaction.new" "$state/transaction"
  fi
  [ -z "$all" ] || persist "$dir/result" "$dir" "$state/journal" ${owed:+"$state/owed"}
}

work() {
  local n
  read_progress
  for n in $all; do item_entry "$n" '"event":"attempt"'; done
  write_journal
  if [ -n "$all" ] && rebooting; then
    note "obstacle rebooting $reboot_by"
    check_commands
  else
    if [ -e /run/reboot-required ] || [ -e /run/reboot-needed ]; then note flagged-before; fi
    if [ "$all" != "$commands" ] && [ "$driver" != none ]; then
      note_host_state
      install_packages
      [ -z "$rollbacks" ] || roll_back_packages
      verify_sets
    fi
    [ -z "$commands" ] || capped "$dir/log" install_commands
  fi
  finish_job
  rm -f "$0" "$dir/before"
  trim_journal
  prune_jobs
  prune_waits
  cap_earlier_logs
}

run_job() {
  in_job=1 begun='' announced='' spent='' judged='' changed='' also_persist='' also_journal='' cut_packages=''
  installed_sets=''
  enter_job
  [ -z "$all" ] || await_reboot
  work 8>&- 9>&-
  exit
}
