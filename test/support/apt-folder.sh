# shellcheck shell=dash
# Follows a real host's program, and replaces what would look at this machine. apt-folder.ts sets $folder and $kernel.
# The program reads what is set here.
# shellcheck disable=SC2034,SC2154

identify() {
  export APT_CONFIG="$folder/apt.conf" DPKG_ROOT="$folder" DPKG_ADMINDIR="$folder/var/lib/dpkg"
  export PATH="$PATH:/usr/sbin:/sbin"
  state=$folder/state hook_folder=$folder/hooks machine='' os='debian 12' driver=apt
  boot=00000000-0000-0000-0000-000000000001
  apt_traits
  manager_folders=$folder
}

start_unit() { await_runner; }
system_causes() { cause evidence; }
say_kernel() { say "running-kernel $kernel"; }
say_old_code() { :; }
stale_services() { say stale-services; }
disk_faults() { :; }
has_ample_room() { :; }
apt_holder() { false; }
apt_writable() { :; }
