// What a wave's input selects, and what is refused. The limits are those of docs/performance.md.
import { truncateSync } from 'node:fs';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { readLedger, rollbacksSince, runsOfWave } from '../../src/patching/client/ledgers.js';
import { readPlanFile } from '../../src/patching/planning/plan-file.js';
import { selectTargets } from '../../src/patching/planning/select-targets.js';
import { readWaveFile } from '../../src/patching/planning/wave-file.js';
import { Site } from '../../src/patching/site.js';
import { loadConfig } from '../../src/platform/config/load.js';
import { Project } from '../support/project.js';

vi.mock('../../src/patching/client/ledgers.js');

const project = new Project();
afterAll(() => project.close());

const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
project.write('hosts.ini', '[web]\nweb[1:4]\n[db]\ndb1\n[many]\nh[0:10000]\n');
const config = { inventory: ['hosts.ini'], ssh: { config: project.write('ssh_config', '') } };
const site = new Site(loadConfig(project.write('wavelock.yaml', config)));

const NEVER_ABORTED = new AbortController().signal;

/** As for a plan alone, which asks nothing of Temporal. */
const select = (more: object) =>
  selectTargets(
    { site: { fresh: () => site } } as any,
    { name: 'wave', hosts: 'web', patches: ['curl'], ...more },
    false,
    NEVER_ABORTED,
  );

test.for([
  ['an unknown key', { paralel: 3 }, /paralel is not a known key/],
  ['a duration without a unit', { lease: 600 }, /lease must be a duration with a unit/],
  ['a time without a zone', { startAt: '2027-01-12 22:00' }, /startAt must be a time with seconds and a zone/],
  ['no patch and no reboot', { patches: [] }, /may be empty only if the wave may reboot/],
  ['an unknown host', { hosts: ['web1', 'wbe2'] }, /wbe2/],
  ['an unknown window', { window: 'nights' }, /window nights is not in the config/],
  ['an override', { override: { freezes: true, reason: 'now' } }, /allowOverride/],
  ['an empty ring', { rings: [{ hosts: 'db' }] }, /Ring 1 \(db\) has none of the wave's hosts/],
  ['a ring without a size', { rings: [{ soak: '1h' }, { size: 1 }] }, /rings\[0\] needs "hosts" or "size"/],
  ['a file for the worker to read', { hostsFrom: 'hosts.csv' }, /Only a wave file can have hostsFrom/],
  ['no host', { hosts: ['web', '!web'] }, /selects no host/],
  ['a slash in its name', { name: 'a/b' }, /name must start with a letter/],
  ['no name', { name: undefined }, /name is required/],
  ['too many patches', { patches: times(501, (index) => `p${index}`) }, /at most 500 patches/],
  ['too many hosts', { hosts: 'many' }, /has 10001 hosts, and the limit is 10000/],
  [
    'too many targets',
    { hosts: times(201, (index) => `h${index}`), patches: times(500, (index) => `p${index}`) },
    /201 hosts times 500 patches is more than the limit of 100000/,
  ],
  ['too many rings', { rings: times(51, () => ({ size: 1 })) }, /rings .*50/],
  ['too large a pool', { parallel: 501 }, /parallel must be a whole number from 1 to 500/],
  [
    'too large an input',
    { hosts: times(5000, (index) => `${'h'.repeat(90)}${index}`) },
    /larger than the limit of 400 KB/,
  ],
] as const)('a wave with %s is refused', async ([, fault, message]) => {
  await expect(select(fault)).rejects.toMatchObject({ type: 'InvalidInput', message: expect.stringMatching(message) });
});

test.for([
  [[], [0, 0, 0, 0], 1],
  [[{ size: 1 }, { size: '50%' }], [0, 1, 1, 2], 3],
  [[{ hosts: 'web3' }], [1, 1, 0, 1], 2],
  [[{ size: 9 }, { size: 1 }], [0, 0, 0, 0], 1],
] as const)('the rings %j give the hosts the rings %j', async ([rings, ringOfHost, count]) => {
  const { hosts, rules } = await select({ rings });
  expect([hosts.map(({ ring }) => ring), rules.rings.length]).toEqual([ringOfHost, count]);
});

test('a scoped patch goes to its hosts only, and only an unscoped version is a pin', async () => {
  const { hosts, pins } = await select({
    hosts: ['web1', 'db1'],
    patches: ['curl=8', { patch: 'psql=15', hosts: 'db' }],
  });
  expect(hosts.map(({ targets }) => targets.map(({ patch }) => patch))).toEqual([['curl=8'], ['curl=8', 'psql=15']]);
  expect(pins).toEqual(['curl=8']);
});

test.for([
  ['config', loadConfig, 2],
  ['wave', readWaveFile, 2],
  ['plan', readPlanFile, 100],
] as const)('a %s file past its size is refused', ([kind, read, megabytes]) => {
  const file = project.write(`large-${kind}.yaml`, '');
  truncateSync(file, megabytes * 1024 * 1024 + 1);
  expect(() => read(file)).toThrow(`larger than the limit of ${megabytes} MB`);
});

describe('keys from before the project was read', () => {
  project.write('keys/ansible.cfg', '');
  project.write('keys/inv/hosts', 'app\ndb\neu ansible_host=10.0.0.5\nus ansible_host=10.0.0.5\n');
  project.write('keys/host_vars/app', 'ansible_host: db');
  project.write('keys/host_vars/us', 'ansible_ssh_common_args: -J us-gw');
  const site = new Site(loadConfig(project.write('keys/wavelock.yaml', { ...config, inventory: ['inv/hosts'] })));
  const wave = { name: 'wave', hosts: 'all', patches: ['curl'] };
  const record = (host: string, outcome = 'pending') => ({ host, ring: 0, targets: [{ patch: 'curl', outcome }] });

  const runPlan = (records: object[]) =>
    selectTargets(
      { site: { fresh: () => site }, pages: { records: () => records } } as any,
      { ...wave, plan: { pages: [] } },
      false,
      NEVER_ABORTED,
    );

  /** After a run that failed with these records. */
  function retry(records: object[], hosts?: string) {
    const run = { workflowId: 'wave/wave', status: { name: 'FAILED' }, memo: { chain: 'c' }, startTime: new Date() };
    vi.mocked(rollbacksSince).mockResolvedValue([]);
    vi.mocked(runsOfWave).mockResolvedValue([run] as any);
    const snapshot = { ledger: { inputPage: 'input' }, decisions: [] };
    vi.mocked(readLedger).mockResolvedValue({ snapshot, hosts: records } as any);
    const needs = { site: { fresh: () => site }, pages: { read: () => wave } } as any;
    return selectTargets(needs, { name: 'wave', retry: { hosts } }, false, NEVER_ABORTED);
  }

  test('a saved plan visits a machine once, though it has it under two keys', async () => {
    expect((await runPlan([record('app'), record('db')])).hosts).toMatchObject([{ host: 'db' }]);
  });

  test.for([
    [[record('app', 'already-installed'), record('db')], /has db under two names, with different/],
    [[record('db'), record('db')], /names a host twice/],
    [[record('eu')], /The key eu stood for several machines.*: eu@10.0.0.5, us. Plan again/],
  ] as const)('a saved plan with %j is refused', async ([records, message]) => {
    await expect(runPlan([...records])).rejects.toThrow(message);
  });

  test('a retry finds a chosen host under its stored key, and keeps that key', async () => {
    const { hosts } = await retry([record('app', 'failed')], 'db');
    expect(hosts).toMatchObject([{ host: 'app', targets: [{ outcome: 'pending' }] }]);
  });

  test('a retry does not carry over the success of a key that stood for two machines', async () => {
    await expect(retry([record('eu', 'installed'), record('db', 'failed')])).rejects.toThrow(
      /key eu stood for several/,
    );
  });
});
