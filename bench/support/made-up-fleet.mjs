// Debian hosts with 800 packages each, and the CVEs of their updates. No two hosts have the same packages or updates.
export const PACKAGES = 800;
const COMMON = 600;
const OPTIONAL = 3000;
/** These have had updates, each several. */
const UPDATED = 240;
const LATEST = 4;
const CVES_PER_VERSION = 2;

const sourceOf = (index) => `source${Math.floor(index / 2)}`;
const versionOf = (index, revision) => `2.${Math.floor(index / 2)}.1-1+deb12u${revision}`;
const cveOf = (index, revision, place) => `CVE-2026-${100000 + Math.floor(index / 2) * 100 + revision * 10 + place}`;

/** It is fixed in the latest version of the first source. */
export const EXPLOITED = cveOf(0, LATEST, 0);

function dice(seed) {
  let state = Math.imul(seed + 1, 2654435761);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** A host lacks up to a quarter of the updates, and 30 on average. */
export function hostNumbered(number) {
  const roll = dice(number);
  const lag = roll() / 4;
  const indexes = new Set(Array(COMMON).keys());
  while (indexes.size < PACKAGES - 1) indexes.add(COMMON + Math.floor(roll() * OPTIONAL));
  const own = { name: 'agent', version: `1.${number}`, source: 'agent', sourceVersion: `1.${number}` };
  const packages = [own];
  const updates = [];
  let revision;
  for (const index of indexes) {
    if (index % 2 === 0 || index >= COMMON)
      revision = index < UPDATED && roll() < lag ? Math.floor(roll() * LATEST) : LATEST;
    const name = `libexample${index}-common`;
    const version = versionOf(index, revision);
    packages.push({ name, version, source: sourceOf(index), sourceVersion: version });
    if (revision < LATEST) updates.push({ name, from: version, to: versionOf(index, LATEST) });
  }
  return { packages, updates };
}

export function* osvRecords() {
  for (let index = 0; index < UPDATED; index += 2) {
    for (let revision = 1; revision <= LATEST; revision++) {
      for (let place = 0; place < CVES_PER_VERSION; place++) {
        const cve = cveOf(index, revision, place);
        const affected = {
          package: { ecosystem: 'Debian:12', name: sourceOf(index) },
          ranges: [{ type: 'ECOSYSTEM', events: [{ introduced: '0' }, { fixed: versionOf(index, revision) }] }],
          ecosystem_specific: { urgency: ['low', 'medium', 'high'][(index + revision) % 3] },
        };
        yield { id: `DEBIAN-${cve}`, modified: new Date().toISOString(), upstream: [cve], affected: [affected] };
      }
    }
  }
}
