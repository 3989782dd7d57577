# shellcheck shell=dash
# Services that still run a program or library that an update has replaced. /proc shows that on any Linux.

# Code from where packages put it. Programs also map deleted files of their own, such as shared memory and JIT output.
REPLACED_CODE='^[^ ]+ ..x. [^/]+/(usr|opt|s?bin|lib[^/]*)/.* \(deleted\)$'
# The title that sshd gives the process of one login.
LOGIN_TITLE='^sshd[a-z-]*: [^ ]+(@| \[priv\])'

# search_processes FILE PATTERN
# Prints each /proc/PID/FILE that matches, and grep's complaints. A process that hangs can block its readers.
search_processes() {
  set +f
  set -- "$2" /proc/[0-9]*/"$1"
  set -f
  timeout 20 grep -alE "$@" 2>&1
  [ $? -le 2 ]
}

stale_services() {
  local stale passing='' systemd='' found occupied=''
  [ ! -d /run/systemd/system ] || systemd=1
  stale=$(search_processes maps "$REPLACED_CODE") || return 0
  found='stale-services'
  if [ -n "$stale" ]; then
    passing=$(search_processes cmdline "$LOGIN_TITLE|$state/jobs/") || return 0
    found=$(printf '%s\n' "$passing" "$stale" | name_services /proc "$systemd")
  fi
  [ -n "$found" ] || return 0
  say "$found"
  [ -n "$systemd" ] || return 0
  # Passed off as stale, the processes of logins and of our own work give the names of their services.
  [ "$found" = stale-services ] ||
    occupied=$(say "$passing$NL/proc/$$/cmdline" | sed -n 's/cmdline$/maps/p' | name_services /proc 1)
  say_restartable "${found#stale-services}" "${occupied#stale-services}"
}

# name_services PROC SYSTEMD [maps]
# Reads the paths of `cmdline` for logins and our own jobs, which end by themselves, and then of `maps` for stale code.
# With `maps`, it first repeats those paths that are of a service.
name_services() {
  awk -v proc="$1" -v systemd="$2" -v repeats="$3" '
    # Sets `program`, `parent` and `terminal`.
    function read_stat(pid,    file, line, field) {
      file = proc "/" pid "/stat"
      getline line <file
      close(file)
      if (!match(line, /\(.*\)/)) return 0
      program = substr(line, RSTART + 1, RLENGTH - 2)
      split(substr(line, RSTART + RLENGTH), field, " ")
      parent = field[2]
      terminal = field[5] + 0
      return 1
    }
    function is_passing(pid) {
      for (; pid > 1 && read_stat(pid); pid = parent) if (pid in passing) return 1
      return 0
    }
    function control_group(pid,    file, line, path) {
      file = proc "/" pid "/cgroup"
      while ((getline line <file) > 0)
        if (sub(/^[0-9]+:name=systemd:/, "", line) || (path == "" && sub(/^0::/, "", line))) path = line
      close(file)
      return path
    }
    # The outermost unit, since those within it belong to a container or a user.
    function unit_of(pid,    path, root) {
      root = control_group(1)
      sub(/\/(init\.scope)?$/, "", root)
      path = substr(control_group(pid), length(root) + 1)
      if (path ~ /^\/user\.slice\//) return ""
      while (sub(/^\/[^\/]+\.slice\//, "/", path)) continue
      sub(/^\//, "", path)
      sub(/\/.*/, "", path)
      return sub(/\.service$/, "", path) && path !~ /^wavelock-.*-[0-9]+$/ ? path : ""
    }
    function program_of(pid) {
      if (pid == 1 || !read_stat(pid) || terminal) return ""
      gsub(/[^!-~]/, "_", program)
      return program
    }
    /Permission denied/ { denied = 1 }
    !/^\/proc\/[0-9]+\/[a-z]+$/ { next }
    { split($0, part, "/"); pid = part[3] }
    part[4] == "cmdline" { passing[pid] = 1 }
    part[4] == "maps" && !is_passing(pid) {
      name = systemd ? unit_of(pid) : program_of(pid)
      if (name != "" && repeats) print
      if (name == "" || name in seen) next
      seen[name] = 1
      for (k = ++count; k > 1 && names[k - 1] > name; k--) names[k] = names[k - 1]
      names[k] = name
    }
    END {
      for (k = 1; k <= count; k++) list = list " " names[k]
      # To find none among some of the processes says nothing.
      if (count || !denied) print "stale-services" list
    }'
}
