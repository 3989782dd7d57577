import type { Client } from '@temporalio/client';
import { lookUpIfKept } from '../../records/client.js';
import { recordsStateQuestion } from '../../records/rules/state.js';
import { attempt, type Check, passed, warning } from './check.js';

const WITHIN_MS = 60_000;
const NOT_KEPT =
  'None are kept, so waves are forgotten with Temporal\'s retention. "database" in the config keeps them.';

/** A worker is asked, since the database is its own and may be out of this machine's reach. */
export function checkRecords(client: Client, taskQueue: string): Promise<Check[]> {
  return attempt('records', async () => {
    const state = await lookUpIfKept({ client, taskQueue }, recordsStateQuestion, {}, WITHIN_MS);
    if (!state) return [passed('records', NOT_KEPT)];
    return [passed('records', state.database), ...state.problems.map(({ text }) => warning('records', text))];
  });
}
