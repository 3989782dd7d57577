// The worker's answers about waves and hosts of the past.
import { z } from 'zod';
import type { Inventory } from '../../hosts/inventory/types.js';
import { validate } from '../../platform/files/document.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { unique } from '../../platform/rules/lists.js';
import { type Answerer, answering } from '../../records/answers.js';
import { type Collector, gapsSince, reachOf } from '../../records/collector.js';
import type { Database } from '../../records/migrations/index.js';
import type { Problem } from '../../records/rules/state.js';
import { readPending } from '../fleet/store.js';
import { startOfLatestAttempt } from '../rules/attempts.js';
import { hostHistoryQuestion, undoneQuestion, waveListQuestion, waveQuestion } from '../rules/audit.js';
import { unprovenIn } from '../rules/host-event.js';
import type { WaveHeadline } from '../rules/snapshot.js';
import { mayBeUndone } from '../rules/undone.js';
import { readHostEvents } from './event-store.js';
import { listWaves, readUndone, readWave } from './wave-store.js';

const ORIGIN = { label: 'The question', type: 'InvalidInput' } as const;
const text = z.string().regex(/^\P{Cc}{1,255}$/u, 'must be a name of at most 255 characters');
const time = z.int().min(0);

/** The machine's key, and then the keys that it may have had before an edit of the inventory. */
async function keysOf(db: Database, inventory: Inventory, name: string): Promise<[string, ...string[]]> {
  const found = inventory.resolve(name);
  if (found.status === 'found') {
    const names = inventory.get(found.key)?.names ?? [];
    const others = unique([...names, ...names.map((it) => it.toLowerCase())]).filter((it) => it !== found.key);
    return [found.key, ...others.filter((it) => inventory.get(it)?.key === found.key)];
  }
  // A machine that has left the inventory keeps its history.
  if (await db.selectFrom('host_events').select('id').where('host', '=', name).limit(1).executeTakeFirst())
    return [name];
  const hint = found.candidates.length > 0 ? `It may mean ${found.candidates.join(', ')}` : 'See "wavelock hosts list"';
  throw new WavelockError('InvalidInput', `The host ${name} is ${found.status}, and has no records. ${hint}.`);
}

/** The rollbacks that could not be read, and may have undone this wave. */
function doubtsAbout(wave: WaveHeadline, problems: readonly Problem[]): Problem[] {
  const start = Date.parse(startOfLatestAttempt(wave));
  return problems.filter(({ rollbackUntil = -Infinity }) => mayBeUndone(wave) && start <= rollbackUntil);
}

export function auditAnswers(collector: Pick<Collector, 'catchUp'>, inventory: () => Inventory): Answerer[] {
  return [
    answering(hostHistoryQuestion, async (db, input) => {
      const { host, since } = validate(z.object({ host: text, since: time }), input, ORIGIN);
      const problems = await collector.catchUp('all');
      const keys = await keysOf(db, inventory(), host);
      const events = await readHostEvents(db, keys, since);
      const names = events.flatMap(unprovenIn);
      const warnings = [...problems.map((it) => it.text), ...(await gapsSince(db, since))];
      const reach = await reachOf(db);
      const recordedSince = reach !== undefined && Date.parse(reach) > since ? reach : undefined;
      const scan = (await readPending(db, [keys[0]]))[0]?.summary;
      const readAt = scan?.driver === 'none' ? undefined : scan?.readAt;
      return { host: keys[0], events, recordedSince, readAt, unprovenNames: unique(names), warnings };
    }),

    answering(waveQuestion, async (db, input) => {
      const { wave } = validate(z.object({ wave: text }), input, ORIGIN);
      // Temporal may still have a rollback of it.
      const problems = await collector.catchUp('rollbacks');
      const recorded = await readWave(db, wave);
      if (!recorded || !mayBeUndone(recorded.snapshot)) return recorded;
      const { snapshot } = recorded;
      const doubts = doubtsAbout(snapshot, problems);
      snapshot.compliant &&= doubts.length === 0;
      snapshot.warnings.push(
        ...doubts.map((it) => `A rollback may have undone it. ${it.text}`),
        ...(await gapsSince(db, Date.parse(snapshot.startedAt))),
      );
      return recorded;
    }),

    answering(waveListQuestion, async (db, input) => {
      const { since } = validate(z.object({ since: time }), input, ORIGIN);
      const problems = await collector.catchUp('rollbacks');
      const waves = await listWaves(db, since);
      for (const wave of waves) wave.compliant &&= doubtsAbout(wave, problems).length === 0;
      const doubts = unique(waves.flatMap((wave) => doubtsAbout(wave, problems)));
      const warnings = doubts.map((it) => `A rollback may have undone the waves before it. ${it.text}`);
      return { waves, warnings: [...warnings, ...(await gapsSince(db, since))] };
    }),

    answering(undoneQuestion, (db, input) => {
      const { wave, startedAt } = validate(z.object({ wave: text, startedAt: z.iso.datetime() }), input, ORIGIN);
      return readUndone(db, wave, startedAt);
    }),
  ];
}
