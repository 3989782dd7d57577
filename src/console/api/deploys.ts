// The config's services: what is live, their requests and logs, and running, pausing and rolling back.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { inspectDeploy } from '../../deploys/client/ask.js';
import { historyOf, pauseDeploys, resumeDeploys, runDeploy } from '../../deploys/client/deploys.js';
import { type DeployLog, deployLog } from '../../deploys/client/logs.js';
import { stallOf } from '../../deploys/client/stall.js';
import { readDeployState } from '../../deploys/client/state.js';
import { deployConfigOf } from '../../deploys/request.js';
import { deployRunsQuestion } from '../../deploys/rules/archive.js';
import type { DeployRequest, DeployRun, DeployState } from '../../deploys/rules/deploy.js';
import { DAY_MS } from '../../platform/calendar/calendar.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { shortHash } from '../../platform/rules/ids.js';
import { wantedSchedules } from '../../platform/temporal/schedules/specs.js';
import { findSchedule } from '../../platform/temporal/schedules/sync.js';
import { lookUp } from '../../records/client.js';
import type { Done, LiveVersion, Service } from '../documents.js';
import type { Once } from '../routes.js';
import { type Backend, type Call, type Handlers, LIVE, RECENT_MS, SETTLED_MS } from './backend.js';
import { pageOf } from './paging.js';
import type { Session } from './sessions.js';
import { SharedReads } from './shared-reads.js';

const CALLS_AT_ONCE = 8;
const POLL_MS = 200;
const MAX_LOG_LENGTH = 500_000;
/** Each read of a log is a workflow. */
const RUNNING_LOG_MS = 5000;
const SYNC = 'Run "wavelock schedules sync".';

type Routes =
  | 'deploys'
  | 'deploy'
  | 'deployLive'
  | 'deployRuns'
  | 'deployLog'
  | 'runDeploy'
  | 'rollBackDeploy'
  | 'pauseDeploys'
  | 'resumeDeploys';

/** After an attempt that could not ask, nobody knows, whatever an earlier one saw. */
function liveOf(runs: readonly DeployRun[]): Service['live'] {
  const run = runs.find(({ attempts, liveAfter }) => attempts !== undefined || liveAfter !== undefined);
  return run?.liveAfter === undefined ? undefined : { version: run.liveAfter, at: run.finishedAt };
}

/** The queue takes requests with one ID for one, also when the console has restarted between them. */
const idOf = ({ person }: Session, action: string, { requestId }: Once): string =>
  `console-${shortHash(JSON.stringify([person.id, action, requestId]))}`;

export function deployHandlers(backend: Backend): Handlers<Routes> {
  const { client, taskQueue, config, pulse } = backend;
  const states = new SharedReads<DeployState>(1000);
  const stalls = new SharedReads<string | undefined>(1000);
  const schedules = new SharedReads<Service['schedule']>(1000);
  const liveVersions = new SharedReads<LiveVersion>();
  const archives = new SharedReads<DeployRun[]>(8);
  const logs = new SharedReads<DeployLog>(8);

  function stateOf(service: string): Promise<DeployState> {
    deployConfigOf(config.current(), service);
    return states.get(service, LIVE, () => readDeployState(client, service, taskQueue));
  }

  /** A key for what the end of a request makes untrue. */
  const sinceLastRequest = async (service: string): Promise<string> =>
    `${service} ${(await stateOf(service)).runs[0]?.requestId}`;

  async function scheduleOf(service: string): Promise<Service['schedule']> {
    const wanted = wantedSchedules(config.current()).find(({ kind, name }) => kind === 'deploy' && name === service);
    if (!wanted) return undefined;
    const { cron } = wanted.recurrence;
    const { status, actual } = await findSchedule(client, wanted, taskQueue);
    if (status === 'foreign') return { cron, note: 'Its schedule in Temporal belongs to someone else.' };
    if (!actual) return { cron, note: `Temporal does not have its schedule yet. ${SYNC}` };
    if (actual.state.paused) return { cron, note: 'Its schedule is paused in Temporal.' };
    if (status !== 'in-sync') return { cron, note: `Its schedule in Temporal differs from the config. ${SYNC}` };
    return { cron, next: actual.info.nextActionTimes[0]?.toISOString() };
  }

  async function serviceOf(service: string): Promise<Service> {
    const state = await stateOf(service);
    const [stalled, schedule] = await Promise.all([
      stalls.get(service, LIVE, () => stallOf(client, service)),
      schedules.get(await sinceLastRequest(service), { ms: RECENT_MS }, () => scheduleOf(service)),
    ]);
    const { runs, ...history } = historyOf(state);
    return { service, ...history, stalled, schedule, live: liveOf(runs), last: runs[0], good: state.good ?? [] };
  }

  /** One service that is another site's must not hide the others. */
  const serviceOrError = (service: string): Promise<Service> =>
    serviceOf(service).catch((error: unknown) => {
      if (!(error instanceof WavelockError)) throw error;
      return { service, pending: [], paused: null, good: [], error: error.message };
    });

  /** The outcome may be half an hour away, so this answers as soon as the queue has the request. */
  async function submit(request: DeployRequest & Once): Promise<{ request: string }> {
    const { service, requestId } = request;
    deployConfigOf(config.current(), service);
    await pulse.ensure('worker');
    const outcome = runDeploy(client, taskQueue, request);
    for (let isTaken = false; !isTaken;) {
      const run = await Promise.race([outcome, sleep(POLL_MS)]);
      const { pending } = historyOf(await readDeployState(client, service, taskQueue));
      isTaken = run !== undefined || pending.some((it) => it.requestId === requestId);
    }
    states.forget(service);
    return { request: requestId };
  }

  const control =
    (change: typeof pauseDeploys, action: string) =>
    async ({ params: { service }, input, session }: Call<'pauseDeploys' | 'resumeDeploys'>): Promise<Done> => {
      deployConfigOf(config.current(), service);
      await pulse.ensure('server');
      const why = { by: session.person.name, reason: input.reason, requestId: idOf(session, action, input) };
      await change(client, taskQueue, service, why);
      states.forget(service);
      return { done: true };
    };

  return {
    deploys: async () => ({
      services: await pLimit(CALLS_AT_ONCE).map(Object.keys(config.current().deploys), serviceOrError),
    }),

    deploy: ({ params }) => serviceOf(params.service),

    deployLive: async ({ params: { service } }) =>
      liveVersions.get(await sinceLastRequest(service), { ms: RECENT_MS }, async () => {
        const { live } = await inspectDeploy(client, taskQueue, { service, sinceMs: Date.now() });
        return { at: isoTime(Date.now()), ...('value' in live ? { version: live.value } : live) };
      }),

    async deployRuns({ params: { service }, input: { days, ...paging } }) {
      if (days === undefined) return pageOf((await stateOf(service)).runs, paging);
      const read = (): Promise<DeployRun[]> =>
        lookUp(backend, deployRunsQuestion, { service, since: Date.now() - days * DAY_MS });
      return pageOf(await archives.get(`${days} ${await sinceLastRequest(service)}`, { ms: SETTLED_MS }, read), paging);
    },

    async deployLog({ params: { service, request } }) {
      const run = (await stateOf(service)).runs.find(({ requestId }) => requestId === request);
      const freshness = { ms: run ? RECENT_MS : RUNNING_LOG_MS };
      const read = (): Promise<DeployLog> => deployLog(client, service, request, taskQueue);
      const { log, ...rest } = await logs.get(`${service} ${run?.outcome} ${request}`, freshness, read);
      return { ...rest, log: log.slice(-MAX_LOG_LENGTH), omitted: Math.max(0, log.length - MAX_LOG_LENGTH), run };
    },

    runDeploy: ({ params: { service }, input, session }) =>
      submit({ service, version: input.version, source: session.person.name, requestId: idOf(session, 'run', input) }),

    rollBackDeploy({ params: { service }, input, session }) {
      const { version, reason } = input;
      const requestId = idOf(session, 'rollback', input);
      return submit({ service, version, reason, rollback: true, source: session.person.name, requestId });
    },

    pauseDeploys: control(pauseDeploys, 'pause'),
    resumeDeploys: control(resumeDeploys, 'resume'),
  };
}
