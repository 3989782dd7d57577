// Four eyes on a real host, judged by the witness and by apt's own cache.
import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Board, CONSOLE } from '../support/approvals.js';
import { events, Lab, srv } from '../support/lab.js';
import { until } from '../support/project.js';

const HOST = srv(1);
/** It runs once the packages have been fetched. */
const BEFORE = 'while test -e hold; do sleep 0.1; done; ! test -e fail';

let lab: Lab;
let board: Board;
beforeAll(async () => {
  const approvals = [{ hosts: HOST, group: 'board' }];
  const hooks = [{ before: BEFORE, after: '! test -e after.fails' }];
  lab = await Lab.create(1, 'apt', () => ({ console: CONSOLE, approvals, hooks }));
  board = new Board(lab.site);
  // apt would read a `file:` repository in place.
  await lab.fleet.ssh(HOST, "sed -i -E 's,file:/+.lab/repo,copy:/.lab/repo,' $(grep -rl .lab/repo /etc/apt)");
});
afterAll(() => lab.close());

const fetched = () => lab.fleet.ssh(HOST, "find /var/cache/apt/archives -name 'lab-*' -printf '%f\\n'");
const installs = () => events(lab.fleet, [HOST]).filter(({ event }) => event === 'start').length;

async function expectNothingNew(cache: string, count: number) {
  expect([await fetched(), installs(), await board.client.claims(HOST)]).toEqual([cache, count, []]);
}

test('nothing is claimed, fetched or installed before the approval, for a wave or its rollback, and a retry keeps it', async () => {
  const signer = board.signer('alice');
  const hold = lab.site.write('hold', '');
  const fail = lab.site.write('fail', '');
  await board.client.startWave({ name: 'jan', hosts: HOST, patches: ['lab-quick'] }, { signer });
  const { digest } = await board.asked('jan');
  expect((await lab.site.text('wave', 'review', 'jan')).stdout).toMatch(
    new RegExp(`${digest}[^]*lab-quick 1.0 -> 1.1`),
  );
  await expectNothingNew('', 0);
  expect(await board.knows(`host/${HOST}`)).toBe(false);

  await board.approve('jan', 'bob');
  await until(async () => (await fetched()).includes('lab-quick_1.1'));
  rmSync(hold);
  expect((await lab.end('jan')).status).toBe('failed');
  rmSync(fail);
  await lab.api.retry('jan');
  expect([(await lab.end('jan')).compliant, installs()]).toEqual([true, 1]);

  const cache = await fetched();
  lab.site.write('fail', '');
  const rollback = await board.client.rollBackWave('jan', { signer, reason: 'it crashes' });
  expect((await lab.site.text('wave', 'review', rollback)).stdout).toContain('lab-quick 1.1 -> 1.0');
  await expect(board.approve(rollback, 'alice')).rejects.toThrow('asked for it');
  await expectNothingNew(cache, 1);
  await board.approve(rollback, 'bob');
  expect(await lab.end(rollback)).toMatchObject({ status: 'failed', provenNames: ['alice', 'bob'], unprovenNames: [] });
  rmSync(fail);
  await lab.api.retry(rollback);
  expect([(await lab.end(rollback)).compliant, installs()]).toEqual([true, 2]);
});

test('a rollback that is aborted for want of an approval leaves its wave free to be retried', async () => {
  const signer = board.signer('alice');
  const fail = lab.site.write('after.fails', '');
  await board.client.startWave({ name: 'feb', hosts: HOST, patches: ['lab-quick=1.1'] }, { signer });
  await board.approve('feb', 'bob');
  expect(await lab.end('feb')).toMatchObject({ status: 'failed', totals: { installed: 1 } });
  const rollback = await board.client.rollBackWave('feb', { signer });
  await board.asked(rollback);
  await expect(lab.api.retry('feb')).rejects.toThrow(`is being rolled back by ${rollback}`);
  await board.client.abortWave(rollback);
  await lab.end(rollback);
  rmSync(fail);
  await lab.api.retry('feb');
  expect((await lab.end('feb')).compliant).toBe(true);
});
