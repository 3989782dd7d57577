import type { Client } from '@temporalio/client';
import { competing, listTriggers } from '../deploys/triggers/list.js';
import { removeTriggers } from '../deploys/triggers/remove.js';
import { cautions, inventoryText } from '../deploys/triggers/text.js';
import { counted } from '../platform/rules/text.js';
import type { Cli, Result } from './run.js';

/** Connects once, and only if asked: removing a line from a file needs no server. */
function connectOnDemand(cli: Cli): () => Promise<Client> {
  let client: Promise<Client> | undefined;
  return () => (client ??= import('./connect.js').then(({ connect }) => connect(cli, 'server')));
}

export async function list(cli: Cli, service: string): Promise<Result> {
  const config = await cli.config();
  const found = await listTriggers(config, service, connectOnDemand(cli));
  for (const warning of found.warnings) cli.say(warning);
  const { triggers, unknown } = competing(found);
  const open = [...triggers, ...unknown].map(({ id }) => id);
  const warnings = cautions(found).map((it) => `Warning: ${it}`);
  const clear =
    warnings.length > 0
      ? `No schedule that was read competes to deploy ${service}.`
      : `Nothing competes to deploy ${service}.`;
  const summary =
    open.length === 0
      ? clear
      : `${counted(triggers.length, 'competing trigger')} and ${counted(unknown.length, 'unread source')}: ${open.join(' ')}\n` +
        `Take a trigger out with "wavelock triggers remove ${service} ID", or give its ID a reason under ignoreTriggers.`;
  return {
    json: { ...found, competing: open },
    text: inventoryText(found, [summary, ...warnings].join('\n')),
    exitCode: open.length > 0 ? 1 : 0,
  };
}

export async function remove(cli: Cli, service: string, ids: string[], options: { dryRun?: boolean }): Promise<Result> {
  const { dryRun = false } = options;
  const results = await removeTriggers(await cli.config(), service, ids, { dryRun, temporal: connectOnDemand(cli) });
  return {
    json: { service, dryRun, results },
    text: results.map(({ id, status, detail }) => `${id}: ${status}\n  ${detail}`).join('\n'),
    exitCode: dryRun || results.every(({ status }) => status === 'removed') ? 0 : 1,
  };
}
