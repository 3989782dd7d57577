// What the routes' handlers work with.
import type { Client } from '@temporalio/client';
import { signerFor } from '../../patching/approvals/signatures.js';
import { Waves } from '../../patching/client/waves.js';
import type { Signer } from '../../patching/rules/signed.js';
import type { WaveHeadline } from '../../patching/rules/snapshot.js';
import type { Config } from '../../platform/config/schema.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { IS_OPEN, onQueue } from '../../platform/temporal/runs.js';
import type { Answer, Input, Params, RouteName } from '../routes.js';
import type { Person } from './people.js';
import { Pulse } from './pulse.js';
import type { Session } from './sessions.js';
import { type Freshness, SharedReads } from './shared-reads.js';

/** For what changes while a person looks at it. */
export const LIVE: Freshness = { ms: 2000 };
/** For what is read from the records while a wave may be adding to them. Each such read is a workflow. */
export const RECENT_MS = 30_000;
/** For what changes only when some work ends, or with time. */
export const SETTLED_MS = 300_000;
/** Temporal's lists lag behind the end of a wave by less than this. */
const JUST_ENDED_MS = 15_000;

const ENDED_WORK =
  "WorkflowType IN ('wave', 'scan', 'clear', 'syncAdvisories') " +
  "AND ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'";

export interface Call<Name extends RouteName> {
  params: Params<Name>;
  input: Input<Name>;
  session: Session;
}

export type Handlers<Names extends RouteName = RouteName> = {
  [Name in Names]: (call: Call<Name>) => Answer<Name> | Promise<Answer<Name>>;
};

export class Backend {
  readonly taskQueue: string;
  readonly waves: Waves;
  readonly pulse: Pulse;
  private readonly counts = new SharedReads<number>();
  private readonly current = new SharedReads<WaveHeadline[]>();

  constructor(
    readonly client: Client,
    readonly config: Reloading<Config>,
  ) {
    this.taskQueue = config.current().taskQueue;
    this.waves = new Waves(client, this.taskQueue);
    this.pulse = new Pulse(client, this.taskQueue);
  }

  /** Only a provider proves a name, so the holder of the link signs nothing. */
  signerOf(person: Person): Signer | undefined {
    if (person.issuer === undefined) return undefined;
    return signerFor(this.config.current(), this.client.options.namespace, person);
  }

  /** The waves that are open, or have just ended. */
  currentWaves(): Promise<WaveHeadline[]> {
    return this.current.get('', LIVE, () => this.waves.list(new Date(Date.now() - JUST_ENDED_MS)));
  }

  forgetCurrentWaves(): void {
    this.current.forget('');
  }

  /** For `ms`, or until a wave, scan, clearing or sync ends. One count tells that, so costly reads can be kept long. */
  async untilWorkEnds(ms = SETTLED_MS): Promise<Freshness> {
    return { ms, version: String(await this.count(ENDED_WORK)) };
  }

  /** The same, for what an open wave changes too. */
  async untilHostsChange(): Promise<Freshness> {
    const open = await this.count(`WorkflowType = 'wave' AND ${IS_OPEN}`);
    const { ms, version } = await this.untilWorkEnds(open > 0 ? RECENT_MS : SETTLED_MS);
    return { ms, version: `${version} ${open}` };
  }

  private count(query: string): Promise<number> {
    const read = async (): Promise<number> => (await this.client.workflow.count(onQueue(query, this.taskQueue))).count;
    return this.counts.get(query, LIVE, read);
  }
}
