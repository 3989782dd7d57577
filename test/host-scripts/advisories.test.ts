// Advisory IDs as vendors write them. One that passed for a package would be "not installed", and so met.
import { expect, test } from 'vitest';
import { issuerOf } from '../../src/hosts/protocol/drivers.js';
import { parsePatch } from '../../src/hosts/rules/patch.js';
import { shell } from './support.js';

test.each([
  ['RHSA-2024:1234', 'dnf'],
  ['ELSA-2024-12345', 'dnf'],
  ['FEDORA-2024-c0b61ab46b', 'dnf'],
  ['fedora-2024-c0b61ab46b', 'dnf'],
  ['FEDORA-EPEL-2024-a1b2c3d4e5', 'dnf'],
  ['ALAS2023-2024-500', 'dnf'],
  ['ALAS2023LIVEPATCH-2026-389', 'dnf'],
  ['ALAS2KERNEL-5.10-2024-050', 'dnf'],
  ['SUSE-SLE-Module-Basesystem-15-SP1-2020-114', 'zypper'],
  ['SUSE-SU-2024:0123-1', 'zypper'],
  ['suse-su-2024:0123-1', 'zypper'],
  ['openSUSE-2024-12', 'zypper'],
  ['DSA-5000-1', 'apt'],
  ['LSN-0100-1', 'apt'],
  ['MS17-010', 'windows'],
  ['ADV200001', 'windows'],
  ['GHSA-jfh8-c2jp-5v3q', undefined],
  ['PHSA-2024-5.0-0212', undefined],
])('%s is an advisory for %s', (id, driver) => {
  const patch = parsePatch(id)!;
  expect([patch.kind, issuerOf(patch.name)]).toEqual(['advisory', driver]);
});

test.each(['fedora-release', 'suse-build-key', 'openSUSE-release', 'NetworkManager-team', 'texlive-2023-base', 'SDL2'])(
  '%s is a package',
  (name) => expect(parsePatch(name)).toEqual({ kind: 'package', name }),
);

const RPM = `rpm() { case $1 in
  -q) say "release system $vendor" ;;
  -qa) printf '%s\\n' "installed openssl $own" 'installed htop Fedora Project' ;;
esac; }`;

test.each([
  ['set security', 'RLSA-2026:1', 'openssl:x86_64', ''],
  ['set security', 'FEDORA-EPEL-2026-1a', 'htop:x86_64', 'no-data third-party'],
  ['set security', '', '', 'no-data no-data'],
  ['cve CVE-2026-2', 'CVE-2026-1', 'openssl:x86_64', 'unlisted'],
  ['cve CVE-2026-2', 'CVE-2026-1', 'htop:x86_64', 'no-data third-party'],
  ['advisory RLSA-2026:2', 'RLBA-2025:1', 'openssl:x86_64', 'unlisted'],
  ['advisory RHSA-2026:2', 'RLSA-2026:1', 'openssl:x86_64', 'no-data other-series RLSA-2026:1'],
  ['advisory SUSE-SU-2026:2-1', 'SUSE-2026-2', 'openssl:x86_64', 'no-data other-series SUSE-2026-2'],
])('asked for %s, an rpm host with "%s" for "%s" says "%s"', (asked, advisories, packages, expected) => {
  const script = `${RPM}; vendor='Rocky Enterprise Software Foundation' own=Rocky
    rpm_lack_of_advisories ${asked} '${advisories}' '${packages}'`;
  expect(shell(script).trim()).toBe(expected);
});

test("openSUSE's release and SUSE's packages have one vendor", () => {
  const script = `${RPM}; vendor=openSUSE own='SUSE LLC <https://www.suse.com/>'
    rpm_lack_of_advisories set security openSUSE-SLE-15.6-2026-1 openssl:x86_64`;
  expect(shell(script)).toBe('');
});

test("a package from Fedora's Copr is a third party's", () => {
  const script = `${RPM}; vendor='Fedora Project' own='Fedora Copr - user someone'
    rpm_lack_of_advisories set security COPR-2026-1 openssl:x86_64`;
  expect(shell(script)).toBe('no-data third-party\n');
});
