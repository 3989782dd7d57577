import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { currentActive } from '../../../src/patching/client/active.js';
import { earlierState } from '../../../src/patching/client/earlier-state.js';
import { summaryText } from '../../../src/patching/report/waves.js';
import { decodeFirst } from '../../../src/platform/temporal/runs.js';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED, nonZero } from '../../support/waves.js';

test('two large waves share their hosts, and one continues as new with hosts in hand', async () => {
  const lab = await Practice.create({ due: 4, done: 200 });
  onTestFinished(() => lab.close());
  for (let number = 1; number <= 200; number++) lab.put(`done${number}`, 'fix.done');
  const due = ['due1', 'due2', 'due3', 'due4'];
  for (const host of due) lab.put(host, 'hold');
  const wave = { hosts: ['due', 'done'], patches: ['fix'], parallel: 2 };
  await lab.start({ name: 'owner', ...wave });
  await lab.start({ name: 'follower', ...wave });
  await lab.installing('due2');

  const handle = lab.site.client.workflow.getHandle('wave/owner');
  const { runId } = await handle.describe();
  await pLimit(200).map(Array(2000).keys(), () => handle.signal('resume'));
  await until(async () => (await handle.describe()).runId !== runId);
  expect((await lab.api.snapshot('owner')).inHand).toEqual(['due1', 'due2']);
  expect((await lab.ok('claims', 'list', 'due3')).claims).toMatchObject([{ wave: 'owner', expiresAt: null }]);

  for (const host of due) lab.remove(host, 'hold');
  const owner = await lab.end('owner');
  const follower = await lab.end('follower');
  expect(nonZero(owner)).toEqual({ installed: 4, 'already-installed': 200 });
  expect(nonZero(follower)).toEqual({ 'installed-by-other': 4, 'already-installed': 200 });
  expect(owner.reconciled).toMatchObject({ duplicates: 0, unread: 0 });
  expect(due.map((host) => lab.runs(host))).toEqual([1, 1, 1, 1]);
  expect(lab.site.worker.output.stderr).not.toContain('MaxListenersExceededWarning');
});

test('a large wave has a status while its worker hangs, and afterwards a brief with every failure', async () => {
  // Each hundred hosts take a page of the plan.
  const lab = await Practice.create({ due: 1, done: 800 });
  onTestFinished(() => lab.close());
  for (let number = 1; number <= 800; number++) lab.put(`done${number}`, 'fix.done');
  lab.put('due1', 'fail');
  lab.put('due1', 'hold');
  await lab.start({ name: 'w', hosts: ['done', 'due'], patches: ['fix'] });
  await lab.installing('due1');

  const { client, worker } = lab.site;
  const handle = lab.workflow('wave/w');
  const firstRun = client.workflow.getHandle('wave/w', (await handle.describe()).memo?.chain as string);
  expect(await earlierState(client, await firstRun.describe())).toBeUndefined();
  const lastSeen: any = { wave: 'w', active: [{ host: 'due1', step: 'queued' }] };
  const stepWithin = async (ms: number) => (await currentActive(lab.api.site, lastSeen, Date.now() + ms))[0].step;
  expect(await stepWithin(20_000)).toBe('installing');
  expect(await stepWithin(0)).toBe('queued');

  worker.child.kill('SIGSTOP');
  const status = await lab.site.start(['wave', 'status', 'w']).ended.finally(() => worker.child.kill('SIGCONT'));
  expect(status.code).toBe(0);
  expect(status.stdout).toMatch(/^Wave w: running, ring 1 of 1, as of \d+[sm] ago\nIts worker is busy or has stopped/);
  expect(status.stdout).toContain('Targets: 1 pending, 800 already-installed\n');
  expect(await earlierState(client, await handle.describe(), Date.now() + 121_000)).toBeUndefined();

  lab.remove('due1', 'hold');
  const report = await lab.end('w');
  expect(nonZero(report)).toEqual({ failed: 1, 'already-installed': 800 });

  const brief = await lab.api.brief('w');
  expect([report, brief].map(({ hosts }) => hosts.some((it: any) => it.spans))).toEqual([true, false]);
  expect(summaryText(brief)).toBe(summaryText(report));
  expect(summaryText(brief)).toContain('due1: fix failed');
  const { briefPages = [] } = (await lab.api.snapshot('w')).ledger;
  for (const page of briefPages) expect((await lab.workflow(page).describe()).status.name).toBe('TERMINATED');
});

test('a wave that becomes large only through its records then stores itself too', async () => {
  // The plan takes one page too few, and the failures' output fills another.
  const noisy = {
    check: 'test -e fix.done',
    install: "while test -e hold; do sleep 0.1; done; seq -f '%099g' 30; false",
  };
  const lab = await Practice.create({ due: 70, done: 730 }, { commandPatches: { noisy } });
  onTestFinished(() => lab.close());
  for (let number = 1; number <= 730; number++) lab.put(`done${number}`, 'fix.done');
  lab.put('due1', 'hold');
  await lab.start({ name: 'w', hosts: ['due', 'done'], patches: ['noisy'], maxFailures: '100%', ...GATED });
  await lab.waitsFor('w', 'gate');
  const { runId, memo } = await lab.workflow('wave/w').describe();
  expect(memo?.chain).toBe(runId);

  await lab.signal('w', 'approve');
  await until(async () => earlierState(lab.site.client, await lab.workflow('wave/w').describe()));
  const { events } = await lab.site.client.workflow.getHandle('wave/w', runId).fetchHistory();
  const markers = events!.flatMap((it) => Object.values(it.markerRecordedEventAttributes?.details ?? {}));
  expect(markers.map((it) => decodeFirst<any>(it)?.id)).toContain('continue-once-large');
  lab.remove('due1', 'hold');
  expect(nonZero(await lab.end('w'))).toEqual({ failed: 70, 'already-installed': 730 });
});
