import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { askWorker } from '../deploys/client/ask.js';
import { deployHistory, pauseDeploys, resumeDeploys, runDeploy } from '../deploys/client/deploys.js';
import { deployLog } from '../deploys/client/logs.js';
import { adoptService } from '../deploys/client/owner.js';
import { stallOf } from '../deploys/client/stall.js';
import { parseDeployRequest } from '../deploys/request.js';
import { deployRunsQuestion } from '../deploys/rules/archive.js';
import {
  type DeployOutcome,
  type DeployRequest,
  describeHolder,
  describePause,
  describeRun,
} from '../deploys/rules/deploy.js';
import { describeRolledBack } from '../deploys/rules/rollback.js';
import { EXIT_CODES, WavelockError } from '../platform/rules/errors.js';
import { table } from '../platform/rules/table.js';
import { lookUp } from '../records/client.js';
import { connect, hasNoConfig, siteQueue } from './connect.js';
import { connectToWorker, requireService } from './deploy-site.js';
import { linksFor } from './links.js';
import { sinceOf } from '../platform/since.js';
import type { Cli, Result } from './run.js';

const OUTCOME_EXIT_CODES: Record<DeployOutcome, number> = {
  deployed: 0,
  'already-deployed': 0,
  failed: EXIT_CODES.Failed,
  busy: EXIT_CODES.Busy,
  paused: EXIT_CODES.Busy,
};

const STALL_CHECK_MS = 5000;
const ROLLED_BACK_SHOWN = 3;

/** Says each new reason for which the service's requests stand still, until `signal` aborts. */
async function tellStalls(cli: Cli, client: Client, service: string, signal: AbortSignal): Promise<void> {
  let said: string | undefined;
  while (await sleep(STALL_CHECK_MS, true, { signal }).catch(() => false)) {
    // The request itself reports a server that has gone.
    const stall = await stallOf(client, service).catch(() => undefined);
    if (stall && stall !== said && !signal.aborted) cli.say((said = stall));
  }
}

export async function request(
  cli: Cli,
  service: string,
  version: string | undefined,
  options: Pick<DeployRequest, 'whenBusy' | 'source' | 'replaceGradual' | 'rollback' | 'reason'>,
): Promise<Result> {
  const input = parseDeployRequest({ service, version, ...options });
  const config = await cli.config();
  await requireService(cli, service);
  const client = await connectToWorker(cli, service);
  const [holder] = (await deployHistory(client, service, config.taskQueue)).pending;
  if (holder) cli.say(describeHolder(holder));
  if (holder && input.rollback && !version) cli.say('The rollback leaves whatever is live when its turn comes.');
  cli.say(`Requesting a ${input.rollback ? 'rollback' : 'deploy'} of ${service}. Ctrl-C leaves the request running.`);
  const url = (await linksFor(cli))?.deploys(service);
  if (url) cli.say(`In a browser: ${url}`);
  const waiting = new AbortController();
  void tellStalls(cli, client, service, waiting.signal);
  // The bar tells the commands' lines from ours.
  const show = (lines: string): void => cli.say(lines.slice(0, -1).replace(/^/gm, '| '));
  const run = await runDeploy(client, config.taskQueue, input, show).finally(() => waiting.abort());
  return { json: run, text: describeRun(run), exitCode: OUTCOME_EXIT_CODES[run.outcome] };
}

export const rollback: typeof request = (cli, service, version, options) =>
  request(cli, service, version, { ...options, rollback: true });

export async function history(cli: Cli, service: string, options: { since?: string }): Promise<Result> {
  const since = options.since === undefined ? undefined : Date.now() - sinceOf(options.since);
  await requireService(cli, service);
  const client = await connect(cli, since === undefined ? 'server' : 'worker');
  const json = await deployHistory(client, service, await siteQueue(cli));
  if (since !== undefined) {
    const { taskQueue } = await cli.config();
    json.runs = await lookUp({ client, taskQueue }, deployRunsQuestion, { service, since });
  }
  const { runs, pending, paused, stalled, rolledBack = [] } = json;
  const rows = [
    ...pending
      .map((it, place) => [
        it.requestedAt,
        place ? 'waiting' : 'running',
        it.version ?? '-',
        '-',
        it.source,
        it.requestId,
        '',
      ])
      .reverse(),
    ...runs.map((it) => [
      ...[it.requestedAt, it.outcome, it.version ?? '-', it.contended ? 'yes' : 'no', it.source, it.requestId],
      it.detail?.split('\n')[0] ?? '',
    ]),
  ];
  const header = ['REQUESTED', 'OUTCOME', 'VERSION', 'CONTENDED', 'SOURCE', 'REQUEST', 'DETAIL'];
  const list = rows.length > 0 ? table([header, ...rows]) : `No deploy of ${service} is on record.`;
  const notes = [
    paused && `Deploys were ${describePause(paused)}.`,
    ...rolledBack.slice(0, ROLLED_BACK_SHOWN).map(describeRolledBack),
  ];
  return { json, text: [...notes, stalled, list].filter(Boolean).join('\n') };
}

export async function logs(cli: Cli, service: string, requestId: string | undefined): Promise<Result> {
  await requireService(cli, service);
  const json = await deployLog(await connect(cli, 'server'), service, requestId, await siteQueue(cli));
  cli.say(`Request ${json.requestId}: ${json.outcome}.${json.log ? '' : ' It has no log.'}`);
  return { json, text: json.log.trimEnd() };
}

/** For a name that no config here confirms. A pause matters more than the check, so only a clear no stops it. */
async function confirmName(client: Client, taskQueue: string, service: string): Promise<boolean> {
  const { runs, pending, paused } = await deployHistory(client, service, taskQueue);
  if (runs.length + pending.length > 0 || paused) return true;
  return askWorker(client, taskQueue, { about: 'name', service }).catch((error: unknown) => {
    if (error instanceof WavelockError && error.type === 'NotFound') throw error;
    return false;
  });
}

async function control(cli: Cli, change: typeof pauseDeploys, service: string, reason?: string): Promise<Result> {
  const isInConfig = await requireService(cli, service);
  const client = await connectToWorker(cli, service, true);
  const taskQueue = (await siteQueue(cli)) ?? (await cli.config()).taskQueue;
  const isKnown = isInConfig || (await confirmName(client, taskQueue, service));
  const { paused, pending } = await change(client, taskQueue, service, { reason });
  if (!isKnown) {
    cli.say(
      `Warning: no deploy of ${service} is on record, and the config cannot confirm the name. Check its spelling.`,
    );
  }
  const [running] = pending;
  const lines = [
    paused ? `Deploys of ${service} were ${describePause(paused)}.` : `Deploys of ${service} are allowed.`,
    ...(paused && running
      ? [`The deploy for ${running.source} runs on. "wavelock deploy rollback" waits for it.`]
      : []),
  ];
  return { json: { service, paused: paused !== null, ...paused, running: running ?? null }, text: lines.join('\n') };
}

export const pause = (cli: Cli, service: string, { reason }: { reason?: string }): Promise<Result> =>
  control(cli, pauseDeploys, service, reason);

export const resume = (cli: Cli, service: string, { reason }: { reason?: string }): Promise<Result> =>
  control(cli, resumeDeploys, service, reason);

export async function adopt(cli: Cli, service: string, { from }: { from: string }): Promise<Result> {
  if (hasNoConfig(cli)) {
    const needs = 'Run it beside a wavelock.yaml with the line "taskQueue: NAME", or give one with -c.';
    throw new WavelockError(
      'InvalidConfig',
      `"deploy adopt" needs the task queue that takes ${service} over. ${needs}`,
    );
  }
  const { taskQueue } = await cli.config();
  await requireService(cli, service);
  const adopted = await adoptService(await connect(cli, 'server'), { taskQueue, service }, from);
  const text = adopted
    ? `${service} now belongs to the task queue "${taskQueue}", with its history and any pause.`
    : `The task queue "${from}" holds nothing of ${service}, so nothing was changed.`;
  return { json: { service, taskQueue, adopted }, text };
}
