// Starting a wave or a rollback: it is planned, the plan is kept here while a person reads it, and that very plan runs.
import { randomUUID } from 'node:crypto';
import { latestRun } from '../../patching/client/ledgers.js';
import { planRollback, startPlannedRollback } from '../../patching/client/rollbacks.js';
import { listWaveFiles, planWaveFile } from '../../patching/client/wave-files.js';
import type { PlanReport } from '../../patching/report/documents.js';
import type { WaveFileList } from '../../patching/rules/wave-files.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { waveId } from '../../platform/rules/ids.js';
import { unique } from '../../platform/rules/lists.js';
import { describeRun } from '../../platform/temporal/runs.js';
import type { Plan } from '../documents.js';
import type { Backend, Handlers } from './backend.js';
import { pageOf, search } from './paging.js';
import type { Person } from './people.js';
import { type PlanView, viewOfPlan, viewOfRollback } from './plan-views.js';
import { problemOf } from './problems.js';
import { SharedReads } from './shared-reads.js';
import type { WaveReads } from './wave-reads.js';

const KEPT_MS = 3_600_000;
export const MOST_PLANS = 20;
/** In all plans together. A plan has every package of every host. */
const MOST_HOSTS = 20_000;
/** Each probes its hosts. */
const MOST_PLANNING = 4;
const FILES_KEPT_MS = 10_000;

interface Ready extends PlanView {
  report?: PlanReport;
  start(person: Person): Promise<void>;
}

interface Kept {
  shown: Plan;
  ready?: Ready;
  starting?: Promise<void>;
}

export class Plans {
  /** Oldest first. */
  private readonly kept = new Map<string, Kept>();

  add(subject: Pick<Plan, 'file' | 'rollbackOf' | 'by'>, make: () => Promise<Ready>): { id: string } {
    const all = [...this.kept.values()].map(({ shown }) => shown);
    if (all.filter(({ state }) => state === 'planning').length >= MOST_PLANNING) {
      throw new WavelockError('Busy', `${MOST_PLANNING} plans are being made. Wait until one of them is ready.`);
    }

    const id = randomUUID();
    const times = { askedAt: isoTime(Date.now()), expiresAt: isoTime(Date.now() + KEPT_MS) };
    const plan: Kept = { shown: { id, ...subject, ...times, state: 'planning' } };
    this.kept.set(id, plan);
    setTimeout(() => this.kept.delete(id), KEPT_MS).unref();
    void make()
      .then(
        (ready) => Object.assign(plan, { ready, shown: { ...plan.shown, state: 'ready', summary: ready.summary } }),
        (error: unknown) => Object.assign(plan.shown, { state: 'failed', error: problemOf(error) }),
      )
      .then(() => this.makeRoomFor(id));
    return { id };
  }

  /** Those that can no longer be started go first. */
  private makeRoomFor(newest: string): void {
    const all = (): Plan[] => [...this.kept.values()].map(({ shown }) => shown);
    const hosts = (): number => all().reduce((sum, { summary }) => sum + (summary?.hosts ?? 0), 0);
    const spent = all().filter(({ state }) => state === 'started' || state === 'failed');
    for (const { id } of [...spent, ...all().filter(({ state }) => state === 'ready')]) {
      if (id !== newest && (this.kept.size > MOST_PLANS || hosts() > MOST_HOSTS)) this.kept.delete(id);
    }
  }

  get(id: string): Kept {
    const plan = this.kept.get(id);
    if (plan) return plan;
    throw new WavelockError('NotFound', 'This plan is no longer kept. If its wave is not under Waves, plan again.');
  }

  ready(id: string): Ready {
    const { ready, shown } = this.get(id);
    if (ready) return ready;
    throw shown.error
      ? new WavelockError('InvalidInput', shown.error.message)
      : new WavelockError('Busy', 'This plan is still being made.');
  }

  /** Whoever asks again joins the first start. Otherwise a wave that has failed would run a second time. */
  start(id: string, person: Person): Promise<void> {
    const plan = this.get(id);
    const ready = this.ready(id);
    const run = async (): Promise<void> => {
      plan.shown.state = 'starting';
      try {
        await ready.start(person);
        plan.shown.state = 'started';
      } catch (error) {
        plan.shown.state = 'ready';
        plan.starting = undefined;
        throw error;
      }
    };
    return (plan.starting ??= run());
  }
}

type Routes = 'waveFiles' | 'planWave' | 'planRollback' | 'plan' | 'planHosts' | 'startPlan';

const outdated = (wave: string): WavelockError =>
  new WavelockError(
    'Duplicate',
    `Wave ${wave} has been started since this plan was made. See it under Waves, or plan again.`,
  );

export function planHandlers(backend: Backend, reads: WaveReads, plans: Plans): Handlers<Routes> {
  const { waves, pulse } = backend;
  const files = new SharedReads<WaveFileList>(1);
  /** Of the name's latest attempt. A start that was refused has none. */
  const chainOf = async (wave: string): Promise<unknown> =>
    (await describeRun(backend.client, waveId(wave)))?.memo?.chain;

  return {
    waveFiles: () => files.get('', { ms: FILES_KEPT_MS }, () => listWaveFiles(waves)),

    async planWave({ input: { file, name, ticket }, session }) {
      await pulse.ensure('worker');
      return plans.add({ file, by: session.person.name }, async () => {
        const { wave, report, saved } = await planWaveFile(waves, { file, name, ticket });
        const earlier = await chainOf(wave.name);
        async function start(person: Person): Promise<void> {
          // Temporal lets a name that has failed or was aborted start again, which this plan's reader knows nothing of.
          const latest = await chainOf(wave.name);
          if (latest !== undefined && latest !== earlier) throw outdated(wave.name);
          await waves.start(wave, { plan: saved, requestedBy: person.name, signer: backend.signerOf(person) });
        }
        return { ...viewOfPlan(report), report, start };
      });
    },

    async planRollback({ params: { name }, input: { reason, hosts }, session }) {
      await pulse.ensure('worker');
      const { runId } = await latestRun(waves.site, name);
      return plans.add({ rollbackOf: name, by: session.person.name }, async () => {
        const plan = await planRollback(waves, name, { hosts, reason, by: session.person.name });
        async function start(person: Person): Promise<void> {
          // A rollback undoes what the wave's record says, so only a later run of the wave can add to it.
          if ((await latestRun(waves.site, name)).runId !== runId) throw outdated(name);
          // The pattern may mean more hosts by now.
          const shown = hosts === undefined ? undefined : unique(plan.targets.map(({ host }) => `=${host}`));
          const signer = backend.signerOf(person);
          await startPlannedRollback(waves, plan, { hosts: shown, reason, by: person.name, signer });
        }
        return { ...viewOfRollback(plan), start };
      });
    },

    plan: ({ params }) => plans.get(params.id).shown,

    planHosts({ params, input }) {
      const rows = plans.ready(params.id).rows.filter(({ ring }) => ring === (input.ring ?? ring));
      return pageOf(
        search(rows, input.q, ({ host }) => [host]),
        input,
      );
    },

    async startPlan({ params: { id }, session }) {
      const { wave } = plans.ready(id).summary;
      await pulse.ensure('worker');
      await plans.start(id, session.person);
      reads.forget(wave);
      return { wave };
    },
  };
}
