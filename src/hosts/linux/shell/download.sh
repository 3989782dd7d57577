# shellcheck shell=dash
# The download job. It fills the package manager's cache while the host is still in service, and changes no package.

# fetches first|back PIN...: succeeds once the files are in the cache. Otherwise $trouble says why not.
fetches() {
  local bans=
  [ "$1" = back ] || bans=$(exclusion_record joint-bans)
  until ask_without "$bans" fetch "$@"; do
    say "--- $driver downloads: $*$NL$reply"
    trouble="not-fetched $(say "$reply" | gist)"
    # Another manager may have taken the lock since we looked.
    manager_running || return 1
    outwait manager_running || { trouble="busy $holder" && return 1; }
  done
}

can_fetch() { fetches first "$@"; }

# Takes the steps of `install_packages` up to its transaction, so that it fetches what that will install.
# shellcheck disable=SC2086
download_packages() {
  local n vetted='' retried='' trouble is_free=1
  # The visit has just inspected the host, which has refreshed the index if the items depend on it.
  refreshed=1
  while :; do
    outwait manager_running || is_free=
    read_database
    judge
    if [ -z "$is_free" ]; then
      for n in $open $needed; do fail_item "$n" "busy $holder"; done
      return
    fi
    # The install repairs what is half done, or says why it cannot.
    if ! has_questions || [ -n "$unsettled" ]; then return; fi
    if [ -z "$vetted" ]; then
      vetted=1
      if [ -n "$quick" ] && [ -z "$retried" ]; then
        simulate_needed && continue
        # Named versions do not depend on the index, so the inspection may have left it as it was.
        refreshed=''
      fi
      resolve
      vet
      continue
    fi
    [ -z "$pins" ] || fit_room
    if [ -z "$pins" ] || can_fetch $pins; then return; fi
    case $trouble in busy*) is_free= && continue ;; esac
    [ -z "$retried" ] || break
    # The index may list a file that the repository has dropped.
    refreshed='' retried=1 vetted='' offers=''
    refresh
  done
  set_aside can_fetch
}

# shellcheck disable=SC2086
download_rollbacks() {
  local n wanted trouble
  outwait manager_running
  read_database
  read_causes
  judge
  # A rollback may be what mends a half-installed package, and apt fetches nothing while there is one.
  [ -z "$unsettled" ] || return 0
  vet_rollbacks
  while read -r n wanted; do
    [ -z "$n" ] || { fits_without '' $wanted && fetches back $wanted; } </dev/null || fail_item "$n" "$trouble"
  done <<EOF
$(judged_as back)
EOF
}

download_work() {
  if [ "$driver" != none ] && ! rebooting; then
    note_host_state
    download_packages
    [ -z "$rollbacks" ] || download_rollbacks
  fi
  free_spare
  survey
  end_job "$(say_facts)"
}

run_download() {
  # What the manager will refuse should be known before the host is taken out of service.
  in_job=1 thorough=1
  enter_job
  download_work 8>&- 9>&-
  exit
}
