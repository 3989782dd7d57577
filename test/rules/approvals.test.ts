import { chmodSync, mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkApprovals } from '../../src/cli/doctor/config.js';
import { digestsOf, isWithin } from '../../src/patching/approvals/frozen-plan.js';
import { signerFor, verifySignature } from '../../src/patching/approvals/signatures.js';
import { configSchema } from '../../src/platform/config/schema.js';
import { ensureSecret, keyFor, secretFile } from '../../src/platform/console-secret.js';
import { secretNamesOf } from '../../src/platform/redact.js';
import { rules } from '../support/rollouts.js';

const oidc = { issuer: 'https://id.corp.example', clientId: 'wavelock' };
const approvals = [{ hosts: 'prod', group: 'board' }];

function siteWith(more = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'wavelock-secret-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return { ...configSchema.parse({ console: { oidc, ...more }, approvals }), dir, file: '' };
}

test.each([
  [{ approvals }, 'approvals', 'needs "console.oidc"'],
  [{ approvals, console: null }, 'approvals', 'needs "console.oidc"'],
  [{ approvals: [{ hosts: [], group: 'board' }], console: { oidc } }, 'approvals.0.hosts', 'must name hosts'],
  [{ console: { listen: '127.0.0.1:70000' } }, 'console.listen', 'IP address and port'],
  [{ console: { url: 'javascript:alert(1)' } }, 'console.url', 'http or https'],
  [{ console: { url: 'nonsense' } }, 'console.url', 'http or https'],
  [{ console: { url: 'https://patch.corp.example/sub' } }, 'console.url', 'no path'],
  [{ console: { oidc: { ...oidc, issuer: 'http://id.corp.example' } } }, 'console.oidc.issuer', 'must use https'],
  [{ console: { secretEnv: 'not a name' } }, 'console.secretEnv', 'environment variable'],
])('the config %j is refused', (config, place, text) => {
  const [issue] = configSchema.safeParse(config).error?.issues ?? [];
  expect([issue?.path.join('.'), issue?.message]).toEqual([place, expect.stringContaining(text)]);
});

describe('the secret', () => {
  test('is a file that only its user can read, made once and by nobody but the console', () => {
    const site = siteWith();
    const file = secretFile(site);
    expect(() => keyFor(site, 'a')).toThrow('The console makes it');
    ensureSecret(site);
    const key = keyFor(site, 'a');
    ensureSecret(site);
    expect([keyFor(site, 'a').equals(key), keyFor(site, 'b').equals(key)]).toEqual([true, false]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readdirSync(dirname(file)).sort()).toEqual(['.gitignore', 'console-secret']);
    chmodSync(file, 0o640);
    expect(() => keyFor(site, 'a')).toThrow('Other users have access');
  });

  test('is checked by doctor', () => {
    const site = siteWith();
    const verdict = (config: typeof site, workerIsElsewhere: boolean) =>
      checkApprovals(config, workerIsElsewhere).map(({ ok, warning }) => (warning ? 'warning' : ok));
    const unset = siteWith({ secretEnv: 'NOT_SET_HERE' });
    expect([verdict(site, false), verdict(unset, true), verdict(unset, false)]).toEqual([
      ['warning'],
      ['warning'],
      [false],
    ]);
    ensureSecret(site);
    expect([verdict(site, false), verdict(site, true)]).toEqual([[true], ['warning']]);
  });

  test('never falls back from its variable to a file, is not short, and is redacted', () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const site = siteWith({ secretEnv: 'SIGNS' });
    expect(() => ensureSecret(site)).toThrow('SIGNS, which is not set');
    vi.stubEnv('SIGNS', 'hunter2');
    expect(() => ensureSecret(site)).toThrow('fewer than 32');
    vi.stubEnv('SIGNS', 'x'.repeat(32));
    ensureSecret(site);
    expect([readdirSync(site.dir), secretNamesOf(site)]).toEqual([[], ['SIGNS']]);
  });
});

test('a signature holds for its own statement, and names only the groups that approve', () => {
  const site = siteWith();
  ensureSecret(site);
  const act = { kind: 'approve-plan', chain: 'c', about: 'd' } as const;
  const signature = signerFor(site, 'ns', { id: '7', name: 'Bob\nB', groups: ['board', 'choir'] }).sign(act, 'why');
  expect(verifySignature(site, 'ns', signature, act)).toMatchObject({
    person: { id: '7', name: 'Bob B', groups: ['board'] },
    reason: 'why',
  });
  const [body, mac] = signature.split('.') as [string, string];
  const edited = Buffer.from(Buffer.from(body, 'base64url').toString().replace('"7"', '"8"')).toString('base64url');
  for (const forged of [`${edited}.${mac}`, body, `${body}.`, `${signature}.`, '', '.']) {
    expect(verifySignature(site, 'ns', forged, act).kind, forged).toBe('refused');
  }
  expect(verifySignature(site, 'other', signature, act).kind).toBe('refused');
});

const curl = { name: 'curl', from: '1', to: '2' };
const zlib = { name: 'zlib', from: '1', to: '2' };
const planOf = (target = {}, host = {}): any[] => [
  { host: 'a', ring: 0, at: '', targets: [{ patch: 'all', outcome: 'pending', planned: [curl], ...target }], ...host },
];

test('the digest follows the rules and the plan, but not the time or the requester', () => {
  const digest = (ownRules = {}, plan = planOf()) => digestsOf(rules(ownRules), plan).digest;
  const others = [
    digest({ reboot: 'if-needed' }),
    digest({ override: { windows: true, freezes: true, reason: 'x' } }),
    digest({}, planOf({ planned: [{ ...curl, to: '3' }] })),
    digest({}, planOf({ outcome: 'already-installed' })),
    digest({}, planOf({}, { host: 'b' })),
    digest({}, planOf({}, { ring: 1 })),
  ];
  expect(new Set([digest(), ...others]).size).toBe(7);
  expect(digest({ request: { requestedBy: 'alice', earlier: [] } }, planOf({}, { at: 'later' }))).toBe(digest());
  // Running waves hold digests, which a later client must arrive at too.
  expect(digestsOf({ name: 'w', patches: ['all'] } as any, planOf()).digest).toMatchInlineSnapshot(
    `"sha256:1be35a17669a8b71d26e6b21e2749231604742d86c8adb595582eb39feadc3a1"`,
  );
});

test.each<[string, any[], any[], boolean]>([
  ['the same list', planOf(), planOf(), true],
  ['part of the list', planOf(), planOf({ planned: [curl, zlib] }), true],
  ['a list for a host that was unknown', planOf(), planOf({ planned: undefined, unresolved: true }), true],
  ['nothing on a host that it leaves alone', planOf({}, { host: 'b', carried: true }), planOf(), true],
  ['another package', planOf({ planned: [curl, zlib] }), planOf(), false],
  ['another version', planOf({ planned: [{ ...curl, to: '3' }] }), planOf(), false],
  ['no list', planOf({ planned: undefined, unresolved: true }), planOf(), false],
  ['what was held', planOf(), planOf({ planned: [{ ...curl, held: 'exclusion' }] }), false],
  ['what was there', planOf(), planOf({ outcome: 'already-installed' }), false],
  ['what a saved plan lacked', planOf(), planOf({ outcome: 'skipped', planned: undefined }), false],
  ['another host', planOf({}, { host: 'b' }), planOf(), false],
  ['a host that the approved retry left alone', planOf({ outcome: 'installed' }), planOf({}, { carried: true }), false],
  ['another ring', planOf({}, { ring: 1 }), planOf(), false],
])('a retry with %s', (_name, retry, approved, isSame) => expect(isWithin(retry, approved)).toBe(isSame));
