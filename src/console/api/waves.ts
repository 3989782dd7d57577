// The lists of waves, one wave, and the decisions about it.
import pLimit from 'p-limit';
import { approvePlan } from '../../patching/client/approvals.js';
import { steer } from '../../patching/client/steering.js';
import type { WaveReport } from '../../patching/report/documents.js';
import { requireAttempt } from '../../patching/rules/attempts.js';
import type { Action } from '../../patching/rules/decisions.js';
import type { Signer } from '../../patching/rules/signed.js';
import { DAY_MS } from '../../platform/calendar/calendar.js';
import { WavelockError } from '../../platform/rules/errors.js';
import type { Done, Page, Review, WaveFilter, WaveRow } from '../documents.js';
import { type Backend, type Handlers, LIVE } from './backend.js';
import { filteredPage, pageOf, search } from './paging.js';
import type { Session } from './sessions.js';
import { SharedReads } from './shared-reads.js';
import { stageOf, type WaveReads } from './wave-reads.js';
import {
  approvalOf,
  detailsOf,
  hostListOf,
  isOpen,
  reviewOfGate,
  reviewOfPlan,
  rowOf,
  sharedWith,
  WAVE_FILTERS,
  waveOf,
} from './wave-views.js';

type Steering = Parameters<typeof steer>[3];

const USUAL_DAYS = 90;
const FAILED_DAYS = 14;
const CALLS_AT_ONCE = 4;

type Routes =
  | 'now'
  | 'waves'
  | 'wave'
  | 'waveHosts'
  | 'waveDetails'
  | 'review'
  | 'approveGate'
  | 'approvePlan'
  | 'pauseWave'
  | 'resumeWave'
  | 'abortWave'
  | 'skipHost'
  | 'retryWave';

/** A report is shared by all who ask, and so is what takes long to work out from it. */
function onceForEach<T>(work: (report: WaveReport) => T): (report: WaveReport) => T {
  const results = new WeakMap<WaveReport, T>();
  return (report) => {
    if (!results.has(report)) results.set(report, work(report));
    return results.get(report) as T;
  };
}

export function waveHandlers(backend: Backend, reads: WaveReads): Handlers<Routes> {
  const { waves, pulse } = backend;
  const hostList = onceForEach(hostListOf);
  const reviews = new SharedReads<Review>();
  const details = onceForEach(detailsOf);

  async function rowsOf(days: number): Promise<{ rows: WaveRow[]; warnings: string[] }> {
    const { waves: all, warnings = [] } = await reads.list(Math.max(days, USUAL_DAYS));
    const since = Date.now() - days * DAY_MS;
    const rows = all.filter(({ finishedAt }) => finishedAt === undefined || Date.parse(finishedAt) >= since);
    return { rows: rows.map(rowOf), warnings };
  }

  async function decide(action: Action, name: string, { person }: Session, steering: Steering): Promise<Done> {
    // These two are checked against what the wave says. The others are most wanted when no worker is left.
    await pulse.ensure(action === 'approve' || action === 'skip' ? 'worker' : 'server');
    await steer(waves.site, action, name, { ...steering, by: person.name, signer: backend.signerOf(person) });
    reads.forget(name);
    return { done: true };
  }

  return {
    async now() {
      const { rows, warnings } = await rowsOf(FAILED_DAYS);
      const first = (filter: WaveFilter): Page<WaveRow> => pageOf(rows.filter(WAVE_FILTERS[filter]), {});
      const lists = { open: first('open'), gate: first('gate'), paused: first('paused'), stalled: first('stalled') };
      return { ...lists, failed: first('failed'), failedDays: FAILED_DAYS, warnings };
    },

    async waves({ input }) {
      const { rows, warnings } = await rowsOf(input.days ?? USUAL_DAYS);
      const found = search(rows, input.q, ({ wave, ticket, requestedBy }) => [wave, ticket, requestedBy]);
      return { ...filteredPage(found, WAVE_FILTERS, input), warnings };
    },

    async wave({ params: { name }, session }) {
      const [report, gates] = await Promise.all([reads.status(name), reads.gates(name)]);
      return { ...waveOf(report, gates), approval: approvalOf(report, session.person) };
    },

    waveHosts: async ({ params, input }) => hostList(await reads.report(params.name))(input),

    async waveDetails({ params: { name } }) {
      const report = await reads.report(name);
      const open = isOpen(report) ? (await backend.currentWaves()).filter((it) => isOpen(it) && it.wave !== name) : [];
      const others = await pLimit(CALLS_AT_ONCE).map(open, (it) => reads.membersOf(it));
      return { ...details(report), sharedWith: sharedWith(report, others) };
    },

    async review({ params: { name }, input: { ring } }) {
      const status = await reads.status(name);
      if (ring !== undefined && ring > status.rings)
        throw new WavelockError('NotFound', `Wave ${name} has no ring ${ring}.`);
      // It counts every package of every host, which takes half a second for 10,000 of them.
      return reviews.get(`${ring} ${stageOf(status)}`, LIVE, async () => {
        const plan = await reads.frozenPlan(name);
        return ring === undefined ? reviewOfPlan(plan) : reviewOfGate(await reads.report(name), plan, ring);
      });
    },

    approveGate: ({ params, session, input: { ring, reason, attempt } }) =>
      decide('approve', params.name, session, { ring, reason, attempt }),

    async approvePlan({ params: { name }, session, input: { chain, digest, reason } }) {
      await pulse.ensure('worker');
      // The right to approve comes only with a provider.
      const signer = backend.signerOf(session.person) as Signer;
      await approvePlan(waves.site, name, { chain, digest, reason, signer });
      reads.forget(name);
      return { done: true };
    },

    pauseWave: ({ params, session, input: { reason } }) => decide('pause', params.name, session, { reason }),
    resumeWave: ({ params, session, input: { reason } }) => decide('resume', params.name, session, { reason }),
    abortWave: ({ params, session, input: { reason, now } }) => decide('abort', params.name, session, { reason, now }),
    skipHost: ({ params, session, input: { reason, host } }) => decide('skip', params.name, session, { reason, host }),

    async retryWave({ params: { name }, session: { person }, input: { hosts, reason, attempt } }) {
      await pulse.ensure('worker');
      requireAttempt(await waves.snapshot(name), attempt);
      await waves.retry(name, hosts, { reason, requestedBy: person.name, signer: backend.signerOf(person) });
      reads.forget(name);
      return { done: true };
    },
  };
}
