// Four eyes, and the flags of waves that need a person.
import { expect } from 'vitest';
import { Board, CONSOLE } from '../../support/approvals.js';
import { until } from '../../support/project.js';
import { GATE, type Installation } from '../installation.js';
import { makeWaveContinue } from '../long-history.js';

/** `up` has started without `console`, so none runs. */
async function guard(site: Installation, hosts: string) {
  site.configure({ console: CONSOLE, approvals: [{ hosts, group: 'board' }] });
  const board = new Board({ client: site.client, dir: site.project.dir });
  // A plan makes the worker read its config at once.
  await board.client.planWave({ name: 'reload', hosts, patches: ['fix'] });
  return board;
}

/** With a signed requester and pause, a refused signature, and a retry that keeps the approval. */
async function waveFromTheConsole(site: Installation) {
  const board = await guard(site, 'signed1');
  const signer = board.signer('alice');
  site.put('hosts/signed1/fail');
  await board.client.startWave({ name: 'signed', hosts: 'signed1', patches: ['fix'] }, { signer });
  await board.client.pauseWave('signed', { signer });
  expect(await board.send('signed', 'no.signature')).toContain('was refused');
  await board.approve('signed', 'bob');
  await board.client.resumeWave('signed', { signer });
  await site.waveEnds('signed', { status: 'failed', provenNames: ['alice', 'bob'] });
  site.delete('hosts/signed1/fail');
  await board.client.retryWave('signed', undefined, { signer, reason: 'mended' });
  await site.waveEnds('signed', { compliant: true, planApproval: { groups: [{ keptFrom: expect.any(String) }] } });
  site.configure();
}

/** Its flag opens its gate, the host turns it away, and it continues as new with one of its two approvals. */
async function ruleThatComesAfterTheStart(site: Installation) {
  await site.startWave('late', { hosts: ['late1'], patches: ['fix'], ...GATE });
  const board = await guard(site, 'late1');
  const wave = site.handle('wave/late');
  const flag = await until(async () => (await wave.describe()).raw.pendingChildren?.find(({ runId }) => runId));
  await site.handle(flag.workflowId!).signal('approve');
  await board.approve('late', 'bob');
  await makeWaveContinue(wave);
  await board.approve('late', 'carol');
  await site.waveEnds('late', { compliant: true, provenNames: ['bob', 'carol'] });
  site.configure();
}

export const SCENARIOS = [waveFromTheConsole, ruleThatComesAfterTheStart];
