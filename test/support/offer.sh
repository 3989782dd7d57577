#!/bin/sh
# Runs on a lab host: offer.sh PACKAGE... publishes version 1.2 of each as a security update, and refreshes the index.
set -eu
cd "$(mktemp -d)"
repo=/.lab/repo

if grep -q '^ID=debian' /etc/os-release; then
  for name in "$@"; do
    dpkg-deb -R "$repo"/deb/pool/bookworm-security/"$name"_1.1_all.deb "$name"
    sed -i 's/\b1\.1\b/1.2/' "$name"/DEBIAN/control "$name"/DEBIAN/postinst
    dpkg-deb -Zgzip --build "$name" "$repo"/deb/pool/bookworm-security
  done
  cd "$repo"/deb
  dist=dists/bookworm-security
  apt-ftparchive packages pool/bookworm-security >"$dist/main/binary-$(dpkg --print-architecture)/Packages"
  { grep -E '^(Origin|Label|Suite|Codename|Components|Architectures):' $dist/Release; apt-ftparchive release $dist; } >Release
  mv Release $dist
  apt-get update -q
else
  gzip -dcf "$repo"/rpm/repodata/*updateinfo.xml* | sed '$d' >updateinfo.xml
  for name in "$@"; do
    printf '%s\n' "Name: $name" 'Version: 1.2' 'Release: 1' 'Summary: lab package' 'License: MIT' 'BuildArch: noarch' \
      %description 'lab package' %files %post >"$name.spec"
    rpm -qp --qf '%{POSTIN}\n' "$repo/rpm/$name-1.1-1.noarch.rpm" | sed 's/\b1\.1\b/1.2/; s/%/%%/g' >>"$name.spec"
    rpmbuild --quiet -bb -D "_topdir $PWD" -D "_rpmdir $PWD" "$name.spec"
    cat >>updateinfo.xml <<XML
<update from="lab@corp.example" status="final" type="security" version="1"><id>LABSA-$name</id><title>$name</title>
<pkglist><collection><package name="$name" epoch="0" version="1.2" release="1" arch="noarch"/></collection></pkglist></update>
XML
  done
  echo '</updates>' >>updateinfo.xml
  mv noarch/*.rpm "$repo"/rpm
  rm -r "$repo"/rpm/repodata
  createrepo_c "$repo"/rpm
  modifyrepo_c updateinfo.xml "$repo"/rpm/repodata
  dnf -q clean expire-cache
fi
