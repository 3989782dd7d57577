# shellcheck shell=dash
# What the host has and lacks, for the records. Nothing here waits for an install, or takes a lock that one needs.

# Succeeds, and says so, if the packages may be changing.
say_in_use() {
  if rebooting; then
    holder="a reboot that $reboot_by asked for"
  elif other_job_running; then
    holder="a wave's job"
  else
    holder="a wave's job"
    installing || return 1
  fi
  say "in-use $holder"
}

# Ends a reading that began with `survey`. An install that began since would have left it half old and half new.
say_contents() {
  local earlier="$database"
  if [ "$driver" != none ]; then
    ask contents || die "the package database cannot be read: ${reply##*"$NL"}"
    note "$reply"
  fi
  say "clock $(date +%s)"
  read_database
  if [ "$database" != "$earlier" ]; then
    say 'in-use an install'
  elif ! say_in_use; then
    say_kernel
    [ "$driver" = none ] || say_old_code
    judge
    say_facts
  fi
}

# For a probe with a CVE or an advisory, which on Debian's systems the worker must look up. A plan cannot wait for an
# install, so this reads beside one, and the answer names the packages that are halfway in.
add_contents() {
  [ -n "$asks_contents" ] && [ "$family" = deb ] || return 0
  ask contents || die "the package database cannot be read: ${reply##*"$NL"}"
  note "$reply"
  say "clock $(date +%s)"
  say_kernel
  read_database
  read_causes
  judge
  "${driver}_say_sources"
}

contents() {
  if say_in_use; then return; fi
  survey
  say_contents
}

# Its items are the two sets. Their dry runs are all that it needs: whether an install would work is a wave's question.
scan() {
  if say_in_use; then return; fi
  exclude_rolled_back
  survey
  resolve
  if [ "$driver" != none ]; then
    if ask advice; then note "$reply"; else say "no-advice $(say "$reply" | gist)"; fi
  fi
  say_contents
}
