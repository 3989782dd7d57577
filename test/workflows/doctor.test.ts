import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { freePort } from '../support/project.js';
import { Site, TEMPORAL } from '../support/site.js';

let site: Site;
beforeAll(async () => {
  site = await Site.create();
  mkdirSync(join(site.dir, 'web1'));
  site.write('hosts.ini', `[web]\nweb1 ansible_connection=local wavelock_folder=${site.dir}/web1\n`);
});
afterAll(() => site.close());

const findings = ({ checks }: any) =>
  checks.filter((it: any) => !it.ok || it.warning).map((it: any) => `${it.ok ? 'warning' : 'fault'} ${it.detail}`);

test('a namespace that is missing, then bare, is cured by the commands that doctor gives', async () => {
  site.configure({ inventory: 'hosts.ini', temporal: { address: site.server.address, namespace: 'patching' } });
  const cure = async (finding: string) => {
    const args = finding.slice(finding.indexOf('temporal operator')).split(' ').slice(1);
    await expect
      .poll(async () => (await site.spawn(TEMPORAL, [...args, '--address', site.server.address]).ended).code, {
        timeout: 60_000,
      })
      .toBe(0);
  };
  const [missing] = findings((await site.cli('doctor', '--no-hosts')).json);
  await cure(missing.replace('2160h', '72h'));

  // Each of the server's services learns of a new namespace in its own time.
  await expect
    .poll(async () => (await site.cli('doctor', '--no-hosts')).stdout, { timeout: 60_000 })
    .not.toContain('NOT_FOUND');
  const bare = await site.cli('doctor', '--no-hosts');
  expect(bare.code).toBe(1);
  const [retention, attributes, worker] = findings(bare.json);
  expect(retention).toMatch(/^fault .* after 3d/);
  expect(worker).toMatch(/^fault No worker polls .* "wavelock worker"/);
  await Promise.all([cure(retention), cure(attributes), site.startWorker()]);

  await expect.poll(async () => findings((await site.cli('doctor')).json), { timeout: 60_000 }).toEqual([]);
  const { code, stdout } = await site.text('doctor');
  expect(code).toBe(0);
  expect(stdout).toMatch(/ok +web1 access[^]*0 faults, 0 warnings/);
});

test('everything that the config refers to is checked, though Temporal is down', async () => {
  site.write('drain.sh', 'touch ran\n', 0o644);
  site.write('healthy.sh', 'touch ran\n', 0o755);
  site.write('monthly.yaml', { name: 'monthly', hosts: 'wbe', patches: ['security'] });
  site.configure({
    temporal: { address: `127.0.0.1:${await freePort()}` },
    inventory: 'hosts.ini',
    limits: { db: { hosts: 'db', maxDown: 1 }, alone: { hosts: 'web1', maxDown: 1, minUp: 1 } },
    freezes: [{ from: '2027-01-01', to: '2027-01-02', hosts: 'web:!web1' }],
    hooks: [
      { before: './drain.sh now', health: './healthy.sh', after: 'no-such-program' },
      { on: 'host', before: 'true', health: '/opt/absent', after: 'A=1 true' },
    ],
    notify: [{ urlEnv: 'UNSET_HOOK' }, { urlEnv: 'BAD_HOOK' }, { urlEnv: 'GOOD_HOOK' }],
    schedules: { monthly: { wave: 'monthly.yaml', cron: '0 3 1 * *' } },
    deploys: { site: { dir: 'absent', version: 'true', wrangler: {} } },
  });
  const env = { BAD_HOOK: 's3cret', GOOD_HOOK: 'http://127.0.0.1/s3cret' };
  const { code, stdout } = await site.start(['doctor', '--json'], env).ended;
  expect(code).toBe(1);
  expect(stdout).not.toContain('s3cret');
  expect(findings(JSON.parse(stdout))).toEqual(
    [
      /^fault limits\.db\.hosts: .*db/,
      /^warning freezes\[0\]\.hosts selects no host/,
      /^fault limits\.alone\.minUp .* has 1 host/,
      /^fault .*monthly\.yaml: hosts: .*wbe/,
      /^fault hooks\[0\]\.before needs \.\/drain\.sh.*chmod/,
      /^fault hooks\[0\]\.after needs no-such-program/,
      /^fault deploys\.site\.dir .* does not exist/,
      /^warning UNSET_HOOK is not set here/,
      /^fault BAD_HOOK does not hold/,
      /^fault Temporal at .* cannot be reached/,
      /^fault A hook needs \/opt\/absent/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test('a config that cannot be read is bad input', async () => {
  site.write('wavelock.yaml', 'inventry: hosts.ini\n');
  const { code, json } = await site.cli('doctor');
  expect([code, json.error.message]).toEqual([
    2,
    expect.stringMatching(/wavelock\.yaml:1: inventry is not a known key/),
  ]);
});

test('the waves folder and its files are checked', async () => {
  const found = async () => findings((await site.cli('doctor', '--no-hosts')).json).join('\n');
  site.configure({ inventory: 'hosts.ini', waves: 'waves' });
  expect(await found()).toMatch(/cannot read the folder .*waves \(ENOENT\)/);
  site.write('waves/typo.yaml', { name: 'typo', host: 'web', patches: ['all'] });
  expect(await found()).toMatch(/typo.yaml:2: host is not a known key/);
});
