// Scanning the fleet, and asking what it lacks.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { makeId } from '../../platform/rules/ids.js';
import { resultOf } from '../../platform/temporal/results.js';
import { describeRun } from '../../platform/temporal/runs.js';
import { lookUp } from '../../records/client.js';
import type { Delay } from '../rules/active.js';
import {
  type FleetQuestion,
  type FleetUpdates,
  type ScanResult,
  unpackFleet,
  updatesQuestion,
} from '../rules/fleet.js';
import { delaysOf } from './active.js';

const LOOK_EVERY_MS = 15_000;

interface Queue {
  client: Client;
  taskQueue: string;
}

export interface ScanOptions {
  /** Called now and then with the hosts that are being read, each with its start and what it waits for. */
  onProgress?: (hosts: Delay[]) => void;
}

/** `missed` counts the hosts that this scan did not read. */
export type FleetScan = FleetUpdates & Pick<ScanResult, 'missed'>;

export async function fleetUpdates(site: Queue, question: FleetQuestion): Promise<FleetUpdates> {
  return unpackFleet(await lookUp(site, updatesQuestion, question));
}

export async function scanFleet(
  site: Queue,
  question: FleetQuestion,
  { onProgress }: ScanOptions = {},
): Promise<FleetScan> {
  const { client, taskQueue } = site;
  const workflowId = makeId('scan', taskQueue, randomUUID().slice(0, 8));
  const handle = await client.workflow.start('scan', { workflowId, taskQueue, args: [question] });
  const ending = new AbortController();
  const watch = async (): Promise<void> => {
    while (onProgress) {
      await sleep(LOOK_EVERY_MS, undefined, { signal: ending.signal });
      onProgress(delaysOf(await describeRun(client, workflowId)));
    }
  };
  // It only explains the wait, and must never fail the scan.
  watch().catch(() => undefined);
  const { missed } = await resultOf<ScanResult>(client, taskQueue, handle).finally(() => ending.abort());
  return { missed, ...(await fleetUpdates(site, question)) };
}
