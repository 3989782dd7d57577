# The package database. A package's ID is its name, with ":ARCH" for a second architecture. For each that is installed:
#   have      its version; for rpm the highest
#   settled   whether its install ran to the end
#   working   the version that last did
# `installed_at` has, by name, when a package last went in. dpkg says that after an "@", from version 1.19.3.
# `snapshot` ends a listing from before the job, which then becomes `was`.
# `driver NAME FAMILY FLAGS_REBOOTS` comes first, from the package manager's entry in the registry.

$1 == "driver" { driver = $2; family = $3; flags_reboots = $4; next }
$1 == "dpkg" && $NF ~ /^@/ { note_install_time($2, substr($NF, 2)); $NF = "" }
$1 == "rpm" { note_install_time($2, $5) }
$1 == "dpkg" || $1 == "rpm" { rows[++row_count] = $0; if ($2 == "dpkg") native = $3; next }
$1 == "beside" { for (f = 2; f <= NF; f++) beside[$f] = 1; next }
$1 == "script-failed" { script_failed[$2, $3] = 1; next }
$1 == "in-transaction" { for (f = 2; f <= NF; f++) in_transaction[$f] = 1; next }
$1 == "snapshot" {
  load_database()
  for (id in have) was[id] = working[id]
  has_snapshot = 1
  row_count = id_count = 0
  split("", have); split("", held); split("", variants); split("", versions); split("", doubled)
  split("", in_transaction); split("", script_failed)
  next
}

function note_install_time(name, time) { if (time + 0 > installed_at[name] + 0) installed_at[name] = time + 0 }

# Takes NAME or NAME:ARCH. The only second architecture that rpm systems still have is 32-bit x86.
function id_of(package,    arch) {
  if (!match(package, /:[^:]*$/)) return package ""
  arch = substr(package, RSTART + 1)
  return (family == "deb" ? arch == native || arch == "all" : arch !~ /^i[3-6]86$/) ? name_of(package) : package ""
}

function name_of(id) {
  sub(/:.*/, "", id)
  return id
}

# `variants` has the IDs that a wave means by NAME, and by NAME:ARCH.
function add_package(name, arch,    id) {
  id = id_of(name ":" arch)
  ids[++id_count] = id
  variants[name] = id == name ? " " id variants[name] : variants[name] " " id
  variants[name ":" arch] = " " id
  return id
}

function load_dpkg(row,    id) {
  if (row[6] == "not-installed" || row[6] == "config-files") return
  id = add_package(row[2], row[3])
  have[id] = row[7] ""
  settled[id] = row[5] == "ok" && row[6] == "installed"
  working[id] = settled[id] ? have[id] : row[8] ""
  if (row[4] == "hold") held[id] = 1
}

function load_rpm(row, lowest,    id, version) {
  if (row[2] == "gpg-pubkey") return
  id = id_of(row[2] ":" row[3])
  version = plain(row[4])
  if (!(id in have)) add_package(row[2], row[3])
  versions[id] = versions[id] " " version " "
  if (!(id in lowest) || compare(version, lowest[id]) < 0) lowest[id] = version
  if (id in have && compare(version, have[id]) <= 0) return
  have[id] = version
  settled[id] = !((row[2], row[5]) in script_failed)
  working[id] = settled[id] ? version : ""
}

function load_database(    r, row, id, lowest) {
  for (r = 1; r <= row_count; r++) {
    split(rows[r], row, " ")
    if (row[1] == "dpkg") load_dpkg(row)
    else load_rpm(row, lowest)
  }
  for (id in lowest) {
    if (lowest[id] == have[id] || (name_of(id) in beside && !((id "=" have[id]) in in_transaction))) continue
    doubled[id] = have[id]
    settled[id] = 0
    working[id] = lowest[id]
  }
}

# Tools differ on whether they print an epoch of 0.
function plain(version) {
  if (family == "rpm") sub(/^0:/, "", version)
  return version ""
}

function is_kernel(name) { return name ~ /^linux-image-|^kernel-(core|default|uek|rt|modules)|(^|-)kernel[0-9]*$/ }
