import { reconcileText } from '../patching/report/reconcile.js';
import { connectWaves } from './connect-waves.js';
import { sinceOf } from '../platform/since.js';
import type { Cli, Result } from './run.js';

export async function reconcile(cli: Cli, waves: string[], { since }: { since?: string }): Promise<Result> {
  if (since !== undefined) sinceOf(since);
  const json = await (await connectWaves(cli, 'worker')).reconcile({ waves, since });
  return { json, text: reconcileText(json), exitCode: json.duplicates.length + json.unread.length > 0 ? 1 : 0 };
}
