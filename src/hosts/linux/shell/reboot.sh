# shellcheck shell=dash
# Asking for a reboot, once for each boot.

reboot_once() {
  if [ "$boot" != "$expected_boot" ] || rebooting; then
    say already
    return
  fi
  outwait any_manager || { say "busy $holder" && return; }
  survey
  # If the caller has gone while we waited, this write ends the script. From here on its going changes nothing.
  say ready || exit
  trap '' HUP PIPE
  say "$boot $requester" >"$state/reboot" || die "$state/reboot cannot be written; is the disk full?"
  # Probes see the marker and start no more managers. This waits for those that began before it.
  outwait any_manager || { rm -f "$state/reboot" && say "busy $holder" && return; }
  say "$boot $tokens" >"$state/rebooted-for"
  entry "\"event\":\"reboot\",\"waves\":$waves"
  write_journal
  persist "$state/reboot" "$state/rebooted-for" "$state/journal"
  say requested
  reboot_host
}

request_reboot() {
  make_state
  lock_host
  reboot_once 9>&-
}

# After a repair of the boot loader, the kernel that our reboot missed is a cause for one more.
# The other causes stay on record, since a flag that lingers would still do so.
forget_missed_kernel() {
  local words word kept=
  [ -s "$state/rebooted-for" ] && read -r words <"$state/rebooted-for" || return 0
  for word in $words; do
    # A package's token has a version after "=".
    case $word in *=*) ;; kernel-[0-9]*) word=retry-$word ;; esac
    kept="$kept $word"
  done
  say "${kept# }" >"$state/rebooted-for" || die "$state cannot be written"
  persist "$state/rebooted-for"
}
