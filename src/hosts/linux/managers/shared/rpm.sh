# shellcheck shell=dash
# What the managers of an rpm database share. Each lists this file among its `scripts`, and calls what it needs.

# Packages that are meant to have several versions installed.
rpm_side_by_side() {
  rpm -q --qf 'beside %{NAME}\n' --whatprovides 'installonlypkg(kernel)' 'installonlypkg(kernel-module)' \
    'installonlypkg(vm)' 'multiversion(kernel)' kernel kernel-devel kernel-source gpg-pubkey
  local file
  # A host can have several managers for its one database, and any of them may have installed such a package.
  for file in /etc/dnf/dnf.conf /etc/zypp/zypp.conf; do
    [ ! -r $file ] || awk 'sub(/^(installonlypkgs|multiversion) *=/, "") { gsub(/,/, " "); print "beside", $0 }' $file
  done
}

# Takes the rows of the database and the `beside` records. Any other package with two versions is an upgrade that was
# cut short, which has overwritten files of the old one. If the files of both are whole, someone meant to have both.
rpm_doubled_on_purpose() {
  local name
  for name in $(say "$1" | awk '
    $1 == "beside" { for (f = 2; f <= NF; f++) beside[$f] = 1 }
    $1 == "rpm" && ++count[$2, $3] == 2 { doubled[$2] = 1 }
    END { for (name in doubled) if (!(name in beside) && name != "gpg-pubkey") print name }'); do
    rpm -V --nodeps --noscripts --nomtime "$name" 2>&1 | grep -qv ' c /' || say "beside $name"
  done
}

rpm_database() {
  local rest rows
  rows=$(rpm -qa --qf 'rpm %{NAME} %{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE} %{INSTALLTIME}\n') || return
  rows=$rows$NL$(rpm_side_by_side)
  say "$rows"
  rpm_doubled_on_purpose "$rows"
  slurp "$state/failed-scripts"
  printf %s "$text"
  if [ -s "$state/transaction" ] && read -r _ _ _ rest <"$state/transaction"; then say "in-transaction $rest"; fi
}

rpm_contents() {
  local rows
  rows=$(rpm -qa --qf '%{NAME}:%{ARCH} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE} %{SOURCERPM}\n') || return
  say "$rows" | awk '$1 !~ /^gpg-pubkey:/ {
    if (!sub(/-[^-]+-[^-]+$/, "", $3)) { $3 = $1; sub(/:.*/, "", $3) }
    print "has", $1, $2, $3, $2
  }'
}

rpm_writable() { [ -w /usr ]; }

# Prints the names of package IDs.
rpm_names() {
  local id
  for id; do say "${id%%:*}"; done
}

# rpm_release FORMAT: describes the package that makes this system what it is, if there is one.
rpm_release() {
  rpm -q --qf "release $1\n" --whatprovides system-release distribution-release | sed -n 's/^release //p' | sed 1q
}

# rpm_lack_of_advisories KIND NAME ADVISORIES PACKAGE_IDS
# The repositories have these advisories, for these packages, and none is NAME. Prints the record that says so, or
# why that means nothing. For `security`, prints nothing if the advisories can be trusted.
rpm_lack_of_advisories() {
  # The RHSA of a fix is an RLSA on Rocky, and SUSE's announcements have other IDs than its patches.
  if [ "$1" = advisory ]; then
    say "$3" | awk -v wanted="$2" '
      function series(id) {
        id = toupper(id)
        sub(/-(19|20)[0-9][0-9][-:].*|-[0-9]+$/, "", id)
        if (id ~ /^..[SBE]A$/) id = substr(id, 1, 2)
        return id
      }
      NF && series($1) == series(wanted) { found = 1 }
      NF { example = $1 }
      END { print (found ? "unlisted" : example == "" ? "no-data no-data" : "no-data other-series " example) }'
    return
  fi
  # A third party's advisories say nothing about the system's own packages.
  if rpm_includes_own_package "$4"; then
    [ "$1" != cve ] || say unlisted
  elif [ -n "$4" ]; then
    say no-data third-party
  else
    say no-data no-data
  fi
}

# Succeeds if one of the lines names an installed package of the system's vendor, which has several spellings.
rpm_includes_own_package() {
  { rpm_release 'system %{VENDOR}' && rpm -qa --qf 'installed %{NAME} %{VENDOR}\n' && say "$1"; } | awk '
    function vendor(word) { word = tolower(word); sub(/^open/, "", word); sub(/[^a-z(].*/, "", word); return word }
    $1 == "system" && NF > 1 { own = vendor($2); next }
    # Anyone can build a package in Copr, whose vendor reads "Fedora Copr - user NAME".
    $1 == "installed" && NF > 1 { vendor_of[$2] = $4 == "Copr" ? "copr" : vendor($3); next }
    NF { sub(/:.*/, ""); if ($1 in vendor_of && (own == "" || vendor_of[$1] == own)) found = 1 }
    END { exit !found }'
}

rpm_holder() { file_holder /var/lib/rpm/.rpm.lock /usr/lib/sysimage/rpm/.rpm.lock "$@"; }

pid_file_holder() {
  local file pid
  for file; do
    pid=
    [ ! -s "$file" ] || read -r pid <"$file"
    # Power loss leaves such a file behind, and its number may by now be another program's.
    name_holder "${pid:-none}" || continue
    case $holder in dnf* | yum* | zypper* | [Yy][Aa2]* | packagekit* | *python* | ruby*) return 0 ;; esac
  done
  return 1
}

# rpm_review STATUS RAN_PATTERN LOCKED_PATTERN
rpm_review() {
  local review record name pin version
  review=$(read_log | awk -v status="$1" -v ran_pattern="$2" -v locked_pattern="$3" '
    /^--- / { ran = locked = 0; complaint = ""; split("", culprits) }
    $0 ~ ran_pattern { ran = 1 }
    $0 ~ locked_pattern { locked = 1 }
    /^(Error|error:|Problem|Failed to|No match for|Transaction failed)/ { complaint = complaint " " $0 }
    match($0, /%(pre|prein|pretrans|post|posttrans)\([^ ]+\) scriptlet failed/) {
      name = substr($0, RSTART, RLENGTH)
      late = name ~ /^%post/
      sub(/^[^(]*\(/, "", name)
      sub(/-[^-]+-[^-]+$/, "", name)
      culprits[name] = late
    }
    # As dnf 5 puts it.
    /^>>> (Non-critical error|Error) in %?(pre|post)(-install|trans|-transaction)? scriptlet: / {
      name = $NF
      sub(/-[^-]+-[^-]+$/, "", name)
      culprits[name] = $0 ~ / in %?post/
    }
    END {
      if (status != 0) print "complaint" substr(complaint, 1, 600)
      for (name in culprits) { ran = 1; print "culprit", name; if (culprits[name]) print "late", name }
      if (status != 0 && (locked || !ran)) print (locked ? "locked" : "refused")
    }')
  # Only the log tells of a failed %post, so one that was not read in full vouches for none of the packages.
  if [ -e "$dir/log.unread" ]; then
    for pin in $pins; do
      name=${pin%%[:=]*} version=${pin#*=}
      name=${name#+}
      rpm -q --quiet "$name-${version#*:}" || continue
      review="$review${NL}warning unread${NL}culprit $name${NL}late $name"
    done
  fi
  say "$review"
  # rpm calls a package installed although its %post failed, so we keep that fact until it is installed anew.
  say "$review" | while read -r record name; do
    [ "$record" != late ] || rpm -q --qf '%{INSTALLTIME} %{NAME}\n' "$name" | sort -n |
      awk 'END { print "script-failed", $2, $1 }' >>"$state/failed-scripts" || say "unwritable $state/failed-scripts"
  done
}

# Forgets the half-installed version, so that the manager installs it again, scripts and clean-up included.
rpm_repair() {
  local record name version package again=
  while read -r record name version; do
    [ "$record" = doubled ] || continue
    case $name in *:*) package=${name%:*}-${version#*:}.${name#*:} ;; *) package=$name-${version#*:} ;; esac
    rpm -e --justdb --nodeps --noscripts --notriggers --allmatches "$package" && again="$again $name=$version"
  done <<EOF
$judgement
EOF
  # shellcheck disable=SC2086
  [ -z "$again" ] || "${driver}_install" $again
}

# The same after a downgrade, where the half-installed version is the earlier one, which its pin has.
rpm_repair_downgrade() {
  local pin name version package again=
  for pin; do
    name=${pin%%=*} version=${pin#*=}
    case $judgement in *"${NL}doubled $name "*) ;; *) continue ;; esac
    case $name in *:*) package=${name%:*}-${version#*:}.${name#*:} ;; *) package=$name-${version#*:} ;; esac
    rpm -e --justdb --nodeps --noscripts --notriggers --allmatches "$package" && again="$again $pin"
  done
  # shellcheck disable=SC2086
  [ -z "$again" ] || "${driver}_downgrade" $again
}
