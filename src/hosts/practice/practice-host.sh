# shellcheck shell=dash
# A folder, $practice, that stands in for a host. linux/shell/main.sh describes these functions.

identify() {
  cd "$practice" || die 'its folder is gone'
  state=$practice/state hook_folder=$practice/state/hooks os=practice
  # It has no package manager to read these.
  : "$security_sources"
  read -r boot <"$practice/boot-id"
  read -r machine <"$practice/machine-id"
}

# Its reboot ends no process, so one that waited must look again.
after_locking() { read -r boot <"$practice/boot-id"; }

# The worker's own service manager is not for practice.
start_unit() { await_runner; }

# Only a command patch can make it need a reboot.
system_causes() { cause evidence; }

say_kernel() { :; }
say_old_code() { :; }

# The worker's own services are not for practice either.
stale_services() { :; }

disk_faults() { folder_faults "$state"; }

any_manager() { manager_running; }

reboot_host() {
  say "$boot" >>"$practice/reboots"
  say "$next_boot" >"$practice/boot-id.new"
  mv "$practice/boot-id.new" "$practice/boot-id"
}
