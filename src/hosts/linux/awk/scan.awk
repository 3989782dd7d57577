# For a scan: what is installed, and what the host's own advisories say of that and of its updates.
#
# From the package manager:
#   has ID VERSION SOURCE SOURCE_VERSION
#   advises ID VERSION NAME SEVERITY|-     the advisory or CVE of this name is fixed in that version
# For the worker:
#   installed ID VERSION SOURCE SOURCE_VERSION
#   fixes ID VERSION NAME...               the installed version has these fixes
#   lacks ID VERSION NAME...               and not these
#   awaits-reboot NAME...                  they went in since `booted-at`, and take effect only with the next boot
#   halfway NAME...                        their install has not run to the end
#   advice ID VERSION NAME|=SEVERITY...    the update to that version brings these

$1 == "has" { contents[++content_count] = $0 }
$1 == "booted-at" { booted_at = $2 + 0 }
$1 == "advises" {
  id = id_of($2)
  if (!((id, plain($3)) in advised)) advised_versions[id] = advised_versions[id] " " plain($3)
  advised[id, plain($3)] = advised[id, plain($3)] " " $4
  if ($5 != "-" && !index(rated[id, plain($3)] " ", " =" $5 " ")) rated[id, plain($3)] = rated[id, plain($3)] " =" $5
}

function print_fixes(id,    list, count, k) {
  count = split(advised_versions[id], list, " ")
  for (k = 1; k <= count; k++) print (reaches(working[id], list[k]) ? "fixes" : "lacks"), id, have[id] advised[id, list[k]]
}

function awaits_reboot(package) {
  if (package in blamed) return 1
  if (installed_at[package] + 0 <= booted_at) return 0
  return nameless || is_kernel(package) || package ~ /microcode|^ucode-|(^|-)firmware(-|$)/
}

function print_not_in_effect(    k, package, waiting, halfway) {
  for (k = 1; k <= id_count; k++) {
    package = name_of(ids[k])
    if (awaits_reboot(package)) waiting = waiting " " package
    if (!settled[ids[k]]) halfway = halfway " " package
  }
  print "awaits-reboot" waiting "\nhalfway" halfway
}

function print_advice(id, version,    list, count, k) {
  if (!(id in advised_versions) || (id, version) in has_advice) return
  has_advice[id, version] = 1
  count = split(advised_versions[id], list, " ")
  for (k = 1; k <= count; k++) {
    if (!reaches(version, list[k]) || (id in have && reaches(working[id], list[k]))) continue
    print "advice", id, version advised[id, list[k]] rated[id, list[k]]
  }
}

function print_contents(    k, word, id, i) {
  for (k = 1; k <= content_count; k++) {
    split(contents[k], word, " ")
    print "installed", id_of(word[2]), plain(word[3]), word[4], plain(word[5])
  }
  print_not_in_effect()
  for (id in advised_versions) if (id in have) print_fixes(id)
  for (i = 1; i <= item_count; i++) {
    for (k = 1; k <= member_count[i]; k++) print_advice(member_id[i, k], target[i, k])
    for (k = 1; k <= left_out_count[i]; k++) print_advice(left_out_ids[i, k], left_out[i, left_out_ids[i, k]])
  }
}

END { if (content_count) print_contents() }
