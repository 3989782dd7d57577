# shellcheck shell=dash
# From what was asked for to exact versions, which the package manager chooses. Nothing here changes a package.

REBOOT_PAUSE_SECONDS=10

# A probe gives a reboot that is under way time to happen, instead of starting a package manager into it.
pause_for_reboot() {
  local left=$REBOOT_PAUSE_SECONDS
  [ -z "$in_job$paused" ] || return 0
  while rebooting && [ $left -gt 0 ]; do
    paused=1 left=$((left - 1))
    sleep 1
  done
}

# ask FUNCTION ARGUMENT...: sets $reply to the driver's output.
# shellcheck disable=SC2030
ask() {
  local function="$1"
  shift
  progress
  pause_for_reboot
  # Managers want temporary files even to read, and a full /tmp must not fail a host that has nothing to install.
  if [ -z "$spare_tmp" ]; then
    spare_tmp=none
    [ -z "$(folder_faults /tmp)" ] || [ ! -w /dev/shm ] || spare_tmp=/dev/shm
  fi
  reply=$(
    [ $spare_tmp = none ] || export TMPDIR=$spare_tmp
    "${driver}_$function" "$@" 2>&1
  )
}

# The lines of a package manager's output that say what went wrong, as one line.
gist() {
  awk '
    NF { last = $0 }
    /No space left on device|Disk quota exceeded|Read-only file system/ && !disk++ { text = " " substr($0, 1, 300) text; next }
    /^(E:|Err|error:|Problem|Failed|No match for|Argument |Packages for argument|Repository .* invalid)|^ +(Problem|- )|(Depends|Breaks|Conflicts):/ {
      if (!seen[$0]++ && length(text) < 400) text = text " " $0
    }
    END { text = text == "" ? last : text; gsub(/[ \t\r]+/, " ", text); print substr(text, 1, 600) }'
}

refresh() {
  [ -z "$refreshed" ] || return 0
  refreshed=1
  if ask refresh; then index_time=$(date +%s); else note "stale $(say "$reply" | gist)"; fi
  stop_waiting
}

# Asks about the packages in $names, unless that has been done.
read_offers() {
  [ -n "$names" ] && [ "${offers%%"$NL"*}" != "asked $names" ] || return 0
  # shellcheck disable=SC2086
  if ask offers $names; then
    offers="asked $names$NL$reply"
  else
    offers="no-offers $(say "$reply" | gist)"
  fi
  judge
}

# dry_run WHOSE KIND NAME...: notes what the manager itself would do. awk/records.awk describes WHOSE.
dry_run() {
  dry_run_without '' "$@"
  barred_dry_runs "$@"
}

# dry_run_without BANS WHOSE KIND NAME...
dry_run_without() {
  # shellcheck disable=SC2034 # For a manager that must be told the packages of an item.
  local bans="$1" dry_run_item="${2%% *}"
  note "dry-run $2"
  shift 2
  # Halfway through another install, a manager may find the host's packages inconsistent. That passes between its steps.
  until ask_without "$bans" plan "$@"; do
    if [ -n "$in_job" ] || ! installing; then
      note "unanswered $(say "$reply" | gist)"
    elif pause_for_manager; then
      continue
    else
      note "unanswered an install is still running there. Run the wave again after it."
    fi
    stop_waiting
    return
  done
  stop_waiting
  note "$reply"
}

# Long enough that our dry runs do not slow the install down.
pause_for_manager() {
  for _ in 1 2 3 4 5; do
    wait_a_second || return
    installing || break
  done
}

# dry_run_sets SUFFIX N/KIND/NAME...
dry_run_sets() {
  local suffix="$1" set rest
  shift
  for set; do
    rest=${set#*/}
    dry_run "${set%%/*}$suffix" "${rest%%/*}" "${rest#*/}"
  done
}

# Notes what the dry runs cannot tell: a manager simulates an install on a read-only system without complaint.
note_host_state() {
  "${driver}_writable" || note read-only
  slurp "$state/uncovered"
  note "$text"
  exclude_rolled_back
}

has_questions() { [ -n "$open$needed$dry_runs$packages" ]; }

# Has the manager say what each item means today: all of them but those that name their versions.
# shellcheck disable=SC2086
resolve() {
  local run named="$packages" runs="$package_runs"
  [ -n "$dry_runs$packages" ] || return 0
  refresh
  dry_run_sets '' $dry_runs
  [ -z "$named" ] || for run in $runs; do dry_run "$run" packages $named; done
  judge
}

# Sets $item_pins to what item N alone would install.
pins_of() { item_pins=$(say "$judgement" | sed -n "s/^item-pins $1 //p"); }

# Succeeds if the simulation in $reply changes nothing but the pins.
only_pins() {
  local record name version
  while read -r record name version; do
    [ "$record" = brings ] || continue
    # A pin names no architecture but a second one.
    case $name in *:i[3-6]86) ;; *) [ "$family" != rpm ] || name=${name%:*} ;; esac
    contains "$pins" "$name=$version" || contains "$pins" "+$name=$version" || return 1
  done <<EOF
$reply
EOF
}

# Learns each item's dependencies. Fails if the manager refuses the items together, or their exclusions differ.
# shellcheck disable=SC2086
simulate_needed() {
  local n joint bans
  [ -z "$pins" ] || list_excludable
  [ -n "$pins" ] || return 0
  # What one wave brings must not pass for a dependency that another may have.
  [ -z "$(exclusion_record several-scopes)" ] || return 1
  bans=$(exclusion_record joint-bans)
  simulate_without "$bans" $pins || return 1
  joint=$reply
  # A set's list is its claim's key, so it must not depend on what else was asked for.
  if only_pins && [ -z "$sets" ]; then return 0; fi
  for n in $needed; do
    pins_of "$n"
    [ -n "$item_pins" ] || continue
    [ "$item_pins" != "$pins" ] && simulate_without "$bans" $item_pins || reply=$joint
    note "simulated $n$NL$reply"
  done
  judge
}

# simulate_each N...: notes what each item brings, and sets $refused to the items that the manager refuses.
# shellcheck disable=SC2086
simulate_each() {
  local n bans
  refused=
  for n; do
    pins_of "$n"
    [ -n "$item_pins" ] || continue
    bans=$(bans_of "$n")
    if simulate_without "$bans" $item_pins; then
      note "simulated $n$NL$reply"
    else
      note "objection $n $(say "$reply" | gist)"
      refused="$refused $n"
      note_if_only_banned "$n" "$bans" $item_pins
    fi
  done
}

# Sets aside what cannot be had, so that it does not take the rest with it.
# shellcheck disable=SC2086
vet() {
  local n refused run runs=''
  read_offers
  if [ -n "$gone" ] && [ -z "$refreshed" ]; then
    refresh
    offers=
    read_offers
  fi
  simulate_needed && read_offers && return
  # Halfway through another install, a refusal says nothing about ours.
  if [ -z "$in_job" ] && { installing || [ -n "$unsettled" ]; }; then return; fi
  simulate_each $needed
  if [ -n "$refused" ]; then
    # Its own upgrade shows which packages the manager keeps back. Without those, the item gets another try.
    for n in $refused; do
      run=$(say "$judgement" | sed -n "s/^scope $n /all-/p")
      contains "$runs" "${run:=all}" || dry_run "$run" set all
      runs="$runs $run"
    done
    judge
    simulate_each $refused
    for n in $refused; do note "verdict $n failed refused"; done
  fi
  judge
  read_offers
}
