import { expect, test } from 'vitest';
import { waveDetails } from '../../src/patching/rules/details.js';
import { waitsOf } from '../../src/patching/rules/waits.js';
import { literal } from '../../src/platform/rules/markdown.js';
import { host, NOW, rollout } from '../support/rollouts.js';

const detailsOf = (state: any, faults = {}) => waveDetails(state, waitsOf(state, []), new Map(Object.entries(faults)));
const rowsOf = (details: string) =>
  details
    .split('\n')
    .filter((line) => /^\|\d/.test(line))
    .map((line) => line.slice(1, -1).split('\u2003|').join(' '));
const inHand = (key: string) => new Map([[key, { request: { host: key, sentAt: NOW } }]]);
const visiting = () => ({ ...host('owned'), progress: { ...host('owned').progress, stage: 'visiting' } });

test('a ring counts as done no host that failed, is unfit, was skipped or never started', () => {
  const hosts = [
    ...[host('installed'), host('failed'), host('installed', { reboot: 'not-back' }), host('unsupported')],
    ...[host('not-started'), host('skipped', { skip: true }), visiting(), host('owned', { ring: 1 })],
  ];
  const state = rollout(hosts, { rings: [{}, { approveBefore: true }] }, { openRequests: inHand('h7') });
  const details = detailsOf(state, { h2: 'The disk is full.' });
  expect(rowsOf(details)).toEqual(['1 7 1 1 3 **at work**', '2 1 0 0 0 has a gate']);
  expect(details).toContain('- `h2`: `fix failed. The disk is full.`\n- `h3`: `not back from its reboot`');
  expect(details).toMatch(/Hosts in hand\n\n- `h7`: `visiting since/);
});

test('a gate and a pause say which signal ends them, and no command', () => {
  const state = rollout([host('owned')], { rings: [{ approveBefore: true }] }, { step: 'gate', paused: true });
  expect(detailsOf(state)).toMatch(/Ring 1 waits for approval.*`approve`.*"ring": 1.*Paused.*`resume`/s);
  expect(detailsOf(state)).not.toContain('wavelock wave');
});

test('a plan that needs four eyes sends people to the console, and not to a signal', () => {
  const fourEyes = { digest: 'sha256:1', approvals: [], grants: [], asked: [] };
  const details = detailsOf(rollout([host('unclaimed', { guards: ['board'] })], {}, { fourEyes }));
  expect(details).toMatch(/Its plan waits for approval.*in the console.*2 members of board/s);
  expect(details).not.toContain('Send a Signal');
});

test("others' text is only ever inside a code span", () => {
  const text = 'EVIL`\n\n# <img src=x> [EVIL](http://a.example) | ``EVIL';
  const state = rollout(
    [host('failed', { key: text })],
    { ticket: text, patches: [text], request: { requestedBy: text } },
    { stop: { aborted: true, reason: text }, warnings: [text] },
  );
  const details = detailsOf(state, { [text]: text });
  expect(details).toContain('EVIL');
  expect(details.replace(/`[^`\n]+`/g, '')).not.toMatch(/EVIL|<|`/);
  expect(literal('')).toBe('` `');
});

test('the details of the largest wave fit the URL in which the UI renders them', () => {
  const long = '語😀'.repeat(250);
  const hosts = Array.from({ length: 10_000 }, (_, place) => host('failed', { ring: place % 51 }));
  const state = rollout(
    hosts,
    { ticket: long, rings: Array(51).fill({}), request: { requestedBy: long } },
    { ring: 30, warnings: Array(200).fill(long), stop: { aborted: true, reason: long } },
  );
  const details = detailsOf(state, Object.fromEntries(state.hosts.map(({ key }) => [key, long])));
  expect(encodeURIComponent(details).length).toBeLessThan(8000);
  expect(details).toContain('10000 more');
  expect(rowsOf(details)).toContainEqual(expect.stringMatching(/^31 196 /));
});
