# Whether a member may go in now. Managers install an exact version even against the host's policy, and a frozen
# version may be weeks old, so each is held against what the manager would do today. A member's status is one of:
#   ok | absent | unsettled    it is at its target or later | not on the host, and not wanted | halfway in
#   due | gone                 to be installed | in no repository
#   exclusion                  an exclusion leaves it out
#   any other word             why the host keeps it back

# Has the shell ask the manager about a package. Until then, the package counts as due.
function ask_about(id) {
  if (!(id in to_ask)) names = names " " id
  to_ask[id] = 1
  return id in asked
}

# The offer that a version means. One without a release, such as 1.1, means the latest release of it.
function offered(id, version,    list, count, k, best) {
  count = split(offers[id], list, " ")
  for (k = 1; k <= count; k++) {
    if (list[k] "" == version "") return version
    if (version ~ /-/ || epoch_of(list[k]) upstream_of(list[k]) != version "") continue
    if (best == "" || compare(list[k], best) > 0) best = list[k] ""
  }
  return best
}

function rank_of(id, version) { return (id, version) in rank ? rank[id, version] : 0 }

function is_outranked(id, version,    list, count, k) {
  count = split(offers[id], list, " ")
  for (k = 1; k <= count; k++) if (!((id, list[k]) in withheld) && rank[id, list[k]] > rank_of(id, version)) return 1
  return 0
}

# Why a dry run for this item keeps the package back, or else `otherwise`.
function why_kept(i, id, otherwise) {
  if ((dry_run_of(i), id) in kept) return kept_why[dry_run_of(i), id]
  return (scoped("all", i), id) in kept ? kept_why[scoped("all", i), id] : otherwise
}

# The version that the manager would move to today, or nothing.
function choice_for(i, m,    id, version) {
  id = member_id[i, m]
  version = taken_by(dry_run_of(i), id)
  return reaches(version, target[i, m]) || !(id in candidates) ? version : candidates[id]
}

# Makes the target a version that is on offer, if there is one that will do.
function find_offer(i, m,    version) {
  version = offered(member_id[i, m], target[i, m])
  if (version == "" && newer[i] && reaches(choice_for(i, m), target[i, m])) {
    version = choice_for(i, m)
    superseded[i] = 1
  }
  if (version != "") target[i, m] = version
  return version != ""
}

# A version that the wave names outranks preferences and phasing. It yields only to what forbids any change.
function check_named_version(i, m,    id) {
  id = member_id[i, m]
  if (!ask_about(id)) return "due"
  if (!find_offer(i, m)) return "gone"
  if ((id, target[i, m]) in withheld && withheld[id, target[i, m]] == "excluded") return "excluded"
  return i in objection && why_kept(i, id, "") == "excluded" ? "excluded" : "due"
}

# A simulation that was refused does not say which member is to blame. Those that the manager's own upgrade takes are not.
function may_be_blamed(i, m,    id, run) {
  id = member_id[i, m]
  run = scoped("all", i)
  if (!(i in objection) || !(run in has_run) || run in unanswered) return 0
  return !reaches(taken_by(run, id), target[i, m]) && !reaches(taken_by(i, id), target[i, m])
}

function check_policy(i, m,    id, run, choice) {
  id = member_id[i, m]
  run = dry_run_of(i)
  # This hold is the plan's own, so nothing on the host can end it.
  if (held_by_plan[i, m] == "untested") return "untested"
  # An earlier version than the one that the exclusions hold back may not need what they ban.
  if (is_barred(run, id, target[i, m]) && (unbarred[run, id] == target[i, m] "" || (run, id) in kept || may_be_blamed(i, m)))
    return exclude_member(i, m, barring_exclusion(i, run, id))
  if (may_be_blamed(i, m) && is_barred(scoped("all", i), id, target[i, m]) && !is_kept_by(run, id))
    return exclude_member(i, m, barring_exclusion(i, scoped("all", i), id))
  if (may_be_blamed(i, m)) return why_kept(i, id, "kept")
  if (taken_by(run, id) == target[i, m] "") return "due"
  if (!reaches(taken_by(run, id), target[i, m])) {
    if (held_by_plan[i, m] != "") return why_kept(i, id, taken_by(run, id) == "" ? held_by_plan[i, m] : "outdated")
    if ((run, id) in kept && kept[run, id] == target[i, m] "") return kept_why[run, id]
  }
  if ((i, id) in simulated && simulated[i, id] == target[i, m] "") return "due"
  if (!ask_about(id)) { unchecked[i] = 1; return "due" }
  if (!find_offer(i, m)) return held_by_plan[i, m] == "" ? "gone" : "outdated"
  if ((id, target[i, m]) in withheld) return withheld[id, target[i, m]]
  if (!(id in have)) return is_outranked(id, target[i, m]) ? "priority" : "due"
  # The manager would go at least as far, and its later version is from a source that the host likes no better.
  choice = choice_for(i, m)
  return reaches(choice, target[i, m]) && rank_of(id, target[i, m]) >= rank_of(id, choice) ? "due" : why_kept(i, id, "priority")
}

function check_member(i, m,    id, behind, status) {
  id = member_id[i, m]
  if (!(id in have)) return any_installed(replaced[i, m]) ? check_policy(i, m) : "absent"
  # The plan found no version with the fix, and only the worker's feeds could say that a later one has it.
  if (held_by_plan[i, m] ~ /^(no-fix|needs-pro|fix-not-offered)$/) return held_by_plan[i, m]
  behind = compare(have[id], target[i, m]) < 0
  if (!settled[id] && (family == "deb" || !behind)) return "unsettled"
  if (!behind) return "ok"
  if (id in held) return "held"
  status = pinned[i] != "" && is_subject[i, m] ? check_named_version(i, m) : check_policy(i, m)
  return status == "gone" && is_optional[i, m] ? "absent" : status
}

# A new dependency gets its frozen version if it can. Where policy is against that, the manager picks one.
function check_new_dependency(i, m,    status) {
  status = check_exclusions(i, m, check_policy(i, m))
  return status == "due" || (status == "gone" && !newer[i]) ? status : "absent"
}
