// Where the CLI sends a person for more.
import type { Waves } from '../patching/client/waves.js';
import { type Links, linksOf } from '../platform/links.js';
import { waveId } from '../platform/rules/ids.js';
import { describeRun } from '../platform/temporal/runs.js';
import { findInstance } from '../platform/temporal/embedded/instance.js';
import type { Cli } from './run.js';

/** Undefined with a broken config, which some commands get by without. */
export async function linksFor(cli: Cli): Promise<Links | undefined> {
  const config = await cli.config().catch(() => undefined);
  // A running server keeps its ports, whatever the config says by now.
  return config && linksOf({ ...config, embedded: findInstance(config) ?? config.embedded });
}

export async function linkToWave(cli: Cli, { site }: Waves, name: string): Promise<string | undefined> {
  const links = await linksFor(cli);
  if (links?.wave(name) === undefined) return undefined;
  const run = await describeRun(site.client, waveId(name));
  // The records outlast Temporal's retention, but only the console reads them.
  return run || links.isConsole ? links.wave(name, run?.runId) : undefined;
}
