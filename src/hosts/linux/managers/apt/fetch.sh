# shellcheck shell=dash
# What apt would download and unpack.

apt_cache() { apt-config shell folder Dir::Cache::archives/d | cut -d "'" -f 2; }

apt_fetch() {
  local options=--download-only
  [ "$1" != back ] || options="$options --allow-downgrades"
  shift
  apt_get "$options" "$@"
}

# shellcheck disable=SC2016,SC2086
apt_sizes() {
  local pin uris versions='' ids=''
  # This leaves out what the cache has already.
  uris=$(apt_get "$APT_LISTING --allow-downgrades" "$@") || return
  for pin; do
    case $pin in !*) continue ;; esac
    pin=${pin#+}
    versions="$versions $pin" ids="$ids ${pin%%=*}"
  done
  {
    say "$uris"
    dpkg-query -W -f='installed ${Package}:${Architecture} ${Installed-Size}\n' $ids 2>/dev/null
    apt-cache show $versions && say
  } | awk '
    $1 ~ /^.[a-z0-9+.-]+:\// && $1 !~ /^.file:/ { print "fetch", $3 }
    $1 == "installed" { old[$2] = $3 }
    /^(Package|Architecture|Installed-Size):/ { field[$1] = $2 }
    !NF && "Package:" in field {
      id = field["Package:"] ":" field["Architecture:"]
      if (!seen[id]++) printf "package %.0f %.0f\n", field["Installed-Size:"] * 1024, old[id] * 1024
      split("", field)
    }'
}
