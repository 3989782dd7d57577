# shellcheck shell=dash
# Which packages the stale services still run old code of, so that one stale service does not put every fix in doubt.

# Each prints `owns NAME PATH` for those of the paths that a package has, and perhaps for others.
deb_owners() {
  dpkg-query -S "$@" 2>/dev/null | awk -F ': ' '!/^(local )?diversion / {
    count = split($1, names, ", ")
    for (k = 1; k <= count; k++) { sub(/:.*/, "", names[k]); print "owns", names[k], $2 }
  }'
}

rpm_owners() { rpm -qf --qf '[owns %{=NAME} %{FILENAMES}\n]' "$@" 2>/dev/null; }

# Reads lines of /proc/PID/maps, and prints `replaced PATH...` for each file, with the paths that its package may have now.
replaced_files() {
  awk '{
    path = $0
    sub(/^[^\/]*/, "", path); sub(/(;[0-9a-f]+|\.dpkg-[a-z]+)? \(deleted\)$/, "", path)
    if (path ~ /^\/usr\/local\// || seen[path]++) next
    # An update may change the name of a library, but not that of the link to it. /lib may be /usr/lib.
    link = match(path, /\.so\.[0-9]+/) ? substr(path, 1, RSTART + RLENGTH - 1) : path
    if (path ~ /^\/usr\//) print "replaced", path, link, substr(path, 5), substr(link, 5)
    else print "replaced", path, link
  }'
}

# name_old_code [RECORD]
# Prints `awaits-restart NAME...`, or nothing if a file is of no package: it may be one that an update has taken away.
# Another RECORD has the names that are known.
name_old_code() {
  awk -v record="${1:-}" '
    $1 == "owns" { owners[$3] = owners[$3] " " $2 }
    $1 == "replaced" {
      found = ""
      for (f = 2; f <= NF; f++) found = found owners[$f]
      if (found == "") is_unsure = 1
      count = split(found, list, " ")
      for (k = 1; k <= count; k++) if (!seen[list[k]]++) names = names " " list[k]
    }
    END { if (record != "") print record names; else if (!is_unsure) print "awaits-restart" names }'
}

# Prints what `name_old_code` reads, for these files of /proc/PID/maps. It also fails if a process has just ended.
# shellcheck disable=SC2046
old_code_in() {
  local files owners=''
  files=$(timeout 20 grep -ahE "$REPLACED_CODE" "$@" 2>/dev/null) || return 1
  files=$(say "$files" | replaced_files)
  [ -z "$files" ] || owners=$("${family}_owners" $(say "$files" | cut -d ' ' -f 2-))
  printf '%s\n' "$owners" "$files"
}

# shellcheck disable=SC2086
say_old_code() {
  local stale passing systemd='' maps found
  [ ! -d /run/systemd/system ] || systemd=1
  # systemd itself is in no service, and keeps its libraries through every restart.
  if [ -n "$systemd" ] && found=$(old_code_in /proc/1/maps); then say "$found" | name_old_code awaits-reexec; fi
  stale=$(search_processes maps "$REPLACED_CODE") && [ -n "$stale" ] || return 0
  passing=$(search_processes cmdline "$LOGIN_TITLE|$state/jobs/") || return 0
  maps=$(printf '%s\n' "$passing" "$stale" | name_services /proc "$systemd" maps | grep '^/')
  [ -n "$maps" ] && found=$(old_code_in $maps) || return 0
  say "$found" | name_old_code
}
