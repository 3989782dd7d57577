import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reportOf } from '../../src/patching/report/build.js';
import { summaryText } from '../../src/patching/report/waves.js';
import { briefOf } from '../../src/patching/rules/brief.js';
import { packPages, unpackPage } from '../../src/patching/rules/ledger-page.js';
import { OUTCOMES } from '../../src/patching/rules/outcomes.js';
import { unplannedRollout } from '../../src/patching/rules/rollout.js';
import { snapshotOf } from '../../src/patching/rules/snapshot.js';

const word = fc.constantFrom('a', 'b', 'c');
const words = fc.array(word, { maxLength: 2 });
const changes = fc.array(fc.record({ name: word, from: word, to: word, held: word }, { requiredKeys: ['name', 'to'] }));
const target = fc.record(
  {
    patch: word,
    outcome: fc.constantFrom(...OUTCOMES),
    by: word,
    detail: word,
    planned: changes,
    changed: changes,
    changedEarlier: changes,
    changedAsPlanned: fc.constant(true),
    excluded: fc.array(fc.record({ name: word, version: word, reason: word }), { minLength: 1, maxLength: 2 }),
    newerUpdates: fc.nat(2),
  },
  { requiredKeys: ['patch', 'outcome'] },
);
const host = fc.record(
  {
    host: word,
    targets: fc.array(target, { maxLength: 3 }),
    reboot: fc.constantFrom('none', 'done', 'owed', 'not-back', 'unknown'),
    drained: fc.boolean(),
    detail: word,
    staleServices: words,
    restarted: words,
    warnings: words,
    steals: fc.array(fc.record({ host: word, patch: word, from: word, why: word }), { maxLength: 1 }),
  },
  { requiredKeys: ['host', 'targets'] },
);

test('the brief of a ledger gives the same summary as the whole', () => {
  const snapshot = snapshotOf({ ...unplannedRollout('w', 'chain', 0), step: 'done', finishedAt: 1000 }, []);
  const textOf = (hosts: any[]) => summaryText(reportOf({ snapshot, hosts }));
  const property = fc.property(fc.array(host, { maxLength: 4 }), (hosts: any[]) => {
    const stored = JSON.parse(JSON.stringify(packPages(briefOf(hosts))));
    expect(textOf(stored.flatMap(unpackPage))).toBe(textOf(hosts));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
