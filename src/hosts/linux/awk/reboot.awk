# Whether the host needs a reboot, and for what.
#
#   flag | cause NAME         the manager asks for one | because of this package
#   evidence                  the manager says that none is needed
#   running|kernel RELEASE    the kernel that runs | one in /boot
#   owed key|package X        we installed X in this boot, and promised a reboot
#   owed kernel X             we installed a kernel package in this boot
#   rebooted-for TOKEN...     the causes of our last reboot, and `kernel-RELEASE` for the one that it should have booted.
#                             That is `retry-kernel-RELEASE` once a person has cleared the host.

$1 == "flag" { flag = 1 }
$1 == "flagged-before" { flagged_before = 1 }
$1 == "cause" { named[$2] = 1; any_named = 1 }
$1 == "evidence" { evidence = 1 }
$1 == "running" { running = $2 "" }
$1 == "kernel" { kernels[$2] = 1 }
$1 == "rebooting" { rebooting = 1 }
$1 == "owed" { owed[$2, $3] = 1; if ($2 == "kernel") kernel_touched = 1; else any_owed = 1 }
$1 == "rebooted-for" { for (f = 2; f <= NF; f++) rebooted_for[$f] = any_rebooted_for = 1 }

# Such as "-cloud-amd64", "+debug" or "uek". A newer kernel of another flavour is not what the host would boot.
function flavour(release,    part, count, k, text) {
  count = split(release, part, "-")
  for (k = 2; k <= count; k++) if (part[k] ~ /^[a-z]/) text = text "-" part[k]
  if (match(release, /uek[a-z]*|\.(rt|elrepo)/)) text = text substr(release, RSTART, RLENGTH)
  return text (match(release, /(\+[a-z0-9]+|\.debug)$/) ? substr(release, RSTART) : "")
}

# What two kernels of different flavours can be compared by.
function kernel_number(release) {
  sub(/[-.+][a-z].*/, "", release)
  return release
}

# A token holds the version, so that the next update of the same package is a new cause.
function is_new_cause(token) {
  tokens = tokens " " token
  if (token in rebooted_for) { uncured = uncured " " token; return 0 }
  return any_new = 1
}

# Sets `kernel_pending` if a reboot would bring a later kernel, or `missed_kernel` if ours has failed to.
# Gives the latest kernel of the running flavour.
function judge_kernel(    release, newest) {
  for (release in kernels)
    if (flavour(release) == flavour(running) && (newest == "" || compare_rpm(release, newest) > 0)) newest = release ""
  if (newest != "" && compare_rpm(newest, running) > 0) {
    if (!(kernel_pending = is_new_cause("kernel-" newest))) missed_kernel = newest
    return newest
  }
  # A boot loader can also fall back on another flavour, of which the host then runs the latest.
  for (release in kernels) {
    if (compare_rpm(kernel_number(release), kernel_number(running)) <= 0) continue
    if (("kernel-" release) in rebooted_for) missed_kernel = release
    if (("retry-kernel-" release) in rebooted_for) kernel_to_retry = release
  }
  if (kernel_to_retry != "") kernel_pending = is_new_cause("kernel-" kernel_to_retry)
  else if (missed_kernel != "") is_new_cause("kernel-" missed_kernel)
  # A reboot for any other cause can end on an earlier kernel too, and a second one would not cure that.
  else if (newest == running && newest != "") tokens = tokens " kernel-" newest
  return newest
}

function judge_reboot(    id, newest) {
  for (id in named) if (is_new_cause(id (id in have ? "=" have[id] : ""))) blamed[id] = 1
  if (flag && !any_named) nameless = is_new_cause("unnamed")
  newest = judge_kernel()

  if (any_new || any_owed || rebooting) reboot = "needed"
  else if (evidence || flag || newest != "" || (flags_reboots && !kernel_touched)) reboot = "not-needed"
  else reboot = "unknown"
  # These records are printed in the answer.
  if (missed_kernel != "") warnings = warnings "old-kernel " running " " missed_kernel "\n"
  if (uncured != "") warnings = warnings "warning uncured" uncured "\n"
  else if (any_rebooted_for && reboot != "unknown" && !rebooting && kernel_to_retry == "") print "cured"
  print "tokens" tokens
}

function is_reboot_cause(i,    k, id) {
  if (state[i] ~ /^(not-applicable|unsupported)$/) return 0
  if (("key", key[i]) in owed || (nameless && !flagged_before && effective[i])) return 1
  for (k = 1; k <= id_count; k++) {
    id = ids[k]
    if (!(id in blamed || ("package", id) in owed || (kernel_pending && is_kernel(id)))) continue
    if ((i, id) in member ? member_status[i, member[i, id]] == "ok" : (i, id) in shares) return 1
  }
  return 0
}
