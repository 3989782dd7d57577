# Reads what was asked for, and what the package manager has answered. ID is a package as database.awk names it.
#
# From the worker:
#   item N KIND NAME VERSION|- FROZEN NEWER REBOOT KEY ISSUER|- FROZEN_AT|0    ISSUER is the driver whose advisory it is
#   want N ID VERSION NEW HELD|- REPLACED...                                   a package of its frozen list
#   upgrade N ID                                                               a package that a CVE or advisory means on apt
#
# From the manager's dry run. `dry-run WHOSE` comes first: an item's number, that number and `again` after the
# install, `packages` for all items that name one, or `all`. Under exclusions, the last two end in -SCOPE.
#   take ID VERSION REPLACED...        it would install this
#   keep ID VERSION WHY REPLACED...    it knows of this update, and would not install it
#   pass ID VERSION                    the host's policy hides this later version, so it is no update
#   no-data WHY [TEXT]                 it has no way to know
#   unlisted                           it has advisories like this one, but not this one
#   unanswered TEXT                    it failed
#
# From its view of single packages. `asked ID...` comes first, or `no-offers TEXT` if it failed.
#   offer ID VERSION RANK              a repository has this version; the host prefers a higher RANK
#   candidate ID VERSION               the version that the host's policy picks
#   withheld ID VERSION WHY            policy keeps this version back
#
# From its simulation of an item's exact versions:
#   simulated N, then: brings ID VERSION
#   objection N TEXT                   it refuses them
#
# From the shell:
#   verdict N STATE [CODE TEXT]        it has decided the item
#   hindrance N CODE TEXT              the item has no room, or cannot be fetched
#   stale TEXT | read-only             the index could not be refreshed | nothing can be installed
#   uncovered ID VERSION               an update that one of our installs brought to light

function rest(from,    text, f) {
  for (f = from; f <= NF; f++) text = text (f > from ? " " : "") $f
  return text
}

function rest_as_ids(from,    text, f) {
  for (f = from; f <= NF; f++) text = text " " id_of($f)
  return text
}

function list_update(id, replaced_ids) {
  if (!((dry_run, id) in replaces)) updates[dry_run, ++update_count[dry_run]] = id
  if (replaces[dry_run, id] == "") replaces[dry_run, id] = replaced_ids
}

$1 == "item" {
  n = item_count = $2
  kind[n] = $3; name[n] = $4; pinned[n] = $5 == "-" ? "" : plain($5)
  frozen[n] = $6; newer[n] = $7; reboot_after[n] = $8; key[n] = $9; issuer[n] = $10 == "-" ? "" : $10
  frozen_at[n] = $11 + 0
  if (!(($3, $4) in first_item)) first_item[$3, $4] = n
}
$1 == "want" { wants[$2, ++want_count[$2]] = $0 }

$1 == "dry-run" { dry_run = rest(2); has_run[dry_run] = 1 }
$1 == "take" { list_update(id_of($2), rest_as_ids(4)); taken[dry_run, id_of($2)] = plain($3) }
$1 == "keep" {
  id = id_of($2)
  list_update(id, rest_as_ids(5))
  if (!((dry_run, id) in kept) || compare(plain($3), kept[dry_run, id]) > 0) {
    kept[dry_run, id] = plain($3)
    kept_why[dry_run, id] = $4
  }
}
$1 == "pass" { passed_over[dry_run, id_of($2)] = plain($3) }
$1 == "no-data" { no_data[dry_run] = rest(2) }
$1 == "unlisted" { unlisted[dry_run] = 1 }
$1 == "unanswered" { unanswered[dry_run] = $0 }

$1 == "asked" { for (f = 2; f <= NF; f++) asked[$f] = 1 }
$1 == "no-offers" { no_offers = "unanswered " rest(2) }
$1 == "offer" {
  id = id_of($2)
  if (!((id, plain($3)) in rank)) offers[id] = offers[id] " " plain($3)
  if (!((id, plain($3)) in rank) || $4 + 0 > rank[id, plain($3)]) rank[id, plain($3)] = $4 + 0
}
$1 == "candidate" { candidates[id_of($2)] = plain($3) }
$1 == "withheld" { withheld[id_of($2), plain($3)] = $4 }

$1 == "simulated" { n = $2; brought_count[n] = 0 }
$1 == "brings" { brought[n, ++brought_count[n]] = id_of($2) " " plain($3) }
$1 == "objection" { objection[$2] = rest(3) }

$1 == "verdict" { verdict[$2] = $3; reason[$2] = rest(4) }
$1 == "hindrance" { hindrances[$2] = hindrances[$2] "why " $2 " " rest(3) "\n" }
$1 == "stale" { stale = $0 }
$1 == "read-only" { read_only = 1 }
$1 == "uncovered" { uncovered[$2] = $3 "" }
$1 == "culprit" { culprit[$2] = 1 }

# The dry run that answers for item i.
function dry_run_of(i) { return kind[i] == "package" ? scoped("packages", i) : i }

# The version that a dry run takes of a package, or nothing.
function taken_by(run, id) { return (run, id) in taken ? taken[run, id] : "" }

function reaches(version, wanted) { return version != "" && compare(version, wanted) >= 0 }

function any_installed(id_list,    list, count, k) {
  count = split(id_list, list, " ")
  for (k = 1; k <= count; k++) if (list[k] in have) return 1
  return 0
}

# Whether a dry run leaves an installed package behind, or leaves one in place that another should replace.
function is_kept_by(run, id) {
  if (!((run, id) in kept) || reaches(taken_by(run, id), kept[run, id])) return 0
  if (reaches(unbarred_by(run, id), kept[run, id])) return 0
  return id in have ? !reaches(working[id], kept[run, id]) : any_installed(replaces[run, id])
}
