// Copies into the records what Temporal will forget.
//
// Workflows never write there. Temporal has it all until its retention ends, so an outage of the database holds up
// nothing and loses nothing, and what an earlier release left behind is taken in like the rest. Each worker does this
// by itself, and every write can be repeated.
import { setTimeout as sleep } from 'node:timers/promises';
import { atMost } from '../platform/at-most.js';
import { isoTime } from '../platform/rules/duration.js';
import { messageOf } from '../platform/rules/errors.js';
import type { Notice } from '../platform/rules/notice.js';
import type { Database } from './migrations/index.js';
import type { Records } from './records.js';
import { gapText, type Problem } from './rules/state.js';
import { readSetting, writeSetting } from './settings.js';

/** A wave is also copied as it ends, and everything before an answer, so these are only for what nobody waits for. */
const BUSY_PAUSE_MS = 60_000;
const IDLE_PAUSE_MS = 5 * 60_000;
/** Temporal's lists lag, and its clock is not ours. */
const OVERLAP_MS = 3_600_000;
/** A restart of the database is nobody's concern. */
const NOTIFY_AFTER_MS = 10 * 60_000;
const LAST_PASS_MS = 3000;

const AFRESH = ['none', 'rollbacks', 'all'] as const;
type Afresh = (typeof AFRESH)[number];

export interface Pass {
  /** Whatever closed before this has been copied. */
  since: number;
  /** The running waves that are read however lately they were, since someone waits for an answer. */
  afresh: Afresh;
}

/** What must be looked at again. */
export interface Leftover {
  /** Now, for what is still open. */
  closedAt: number;
  problem?: Problem;
}

export type Source = (db: Database, pass: Pass) => Promise<Leftover[]>;

export interface CollectorNeeds {
  records: Records;
  sources: readonly Source[];
  installation: string;
  taskQueue: string;
  retentionMs(): Promise<number>;
  announce(notice: Notice): Promise<void>;
}

interface Mark {
  installation: string;
  taskQueue: string;
  until: number;
}

export async function gapsSince(db: Database, since: number): Promise<string[]> {
  const gaps = await db.selectFrom('gaps').selectAll().where('to_at', '>=', since).orderBy('from_at').execute();
  return gaps.map(({ from_at, to_at }) => gapText(from_at, to_at));
}

/** What Temporal had forgotten when this database was first used is not in it. */
export const reachOf = (db: Database): Promise<string | undefined> => readSetting(db, 'reach');

export class Collector {
  private readonly stopping = new AbortController();
  private latest: Promise<unknown> = Promise.resolve();
  /** The pass that waits for the one under way. All who ask meanwhile share it. */
  private next?: { pass: Promise<Problem[]>; afresh: Afresh };
  private hasLeftovers = false;
  private trouble?: { since: number; text: string };
  private log: (level: 'INFO' | 'ERROR', message: string) => void = () => {};

  constructor(private readonly needs: CollectorNeeds) {}

  start(log: Collector['log']): void {
    this.log = log;
    const { signal } = this.stopping;
    void (async () => {
      do await this.unattended();
      while (await sleep(this.pauseMs, true, { signal, ref: false }).catch(() => false));
    })();
  }

  /** A wave that has just ended is not left to a worker that may never start again. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await atMost(LAST_PASS_MS, this.latest);
  }

  /** Copies as soon as `ending` is over, however that goes. */
  after(ending: () => Promise<unknown>): void {
    if (!this.needs.records.areKept) return;
    const copy = (): Promise<void> => this.unattended();
    void ending().then(copy, copy);
  }

  /** Resolves once the records have all that had ended when it was called, but for the problems that it gives. */
  catchUp(afresh: Afresh): Promise<Problem[]> {
    if (!this.next) {
      const pass = this.latest.then(() => {
        const asked = this.next?.afresh ?? afresh;
        this.next = undefined;
        return this.needs.records.use((db) => this.collect(db, asked));
      });
      this.next = { pass, afresh };
      this.latest = pass.catch(() => {});
    }
    if (AFRESH.indexOf(afresh) > AFRESH.indexOf(this.next.afresh)) this.next.afresh = afresh;
    return this.next.pass;
  }

  private get pauseMs(): number {
    return this.hasLeftovers || this.trouble ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
  }

  private async unattended(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    let text: string;
    try {
      text = this.needs.records.areKept ? (await this.catchUp('none')).map((it) => it.text).join(' ') : '';
    } catch (error) {
      text = messageOf(error);
    }
    if (this.stopping.signal.aborted) return;
    if (text === '') {
      if (this.trouble) this.log('INFO', 'The records are up to date again');
      this.trouble = undefined;
      return;
    }
    if (text !== this.trouble?.text) this.log('ERROR', text);
    const { since = Date.now() } = this.trouble ?? {};
    this.trouble = { since, text };
    if (Date.now() - since < NOTIFY_AFTER_MS) return;
    const { installation, taskQueue } = this.needs;
    const effect = "Waves go on, and nothing is lost if it is mended within Temporal's retention.";
    await this.needs
      .announce({
        // Once a day, whichever worker notices.
        id: `records-${installation}-${taskQueue}-${isoTime(Date.now()).slice(0, 10)}`,
        event: 'failed',
        text: `The records have been behind since ${isoTime(since)}. ${effect} ${text}`,
      })
      .catch((error: unknown) => this.log('ERROR', `A notification was not sent: ${messageOf(error)}`));
  }

  private async collect(db: Database, afresh: Afresh): Promise<Problem[]> {
    const { installation, taskQueue, sources } = this.needs;
    const began = Date.now();
    const mark = JSON.parse((await readSetting(db, 'collected')) ?? 'null') as Mark | null;
    if (mark) await this.noteGap(db, mark, began);
    else await writeSetting(db, 'reach', isoTime(began - (await this.needs.retentionMs())));
    const goesOn = mark?.installation === installation && mark.taskQueue === taskQueue;
    const since = goesOn ? Math.max(0, Math.min(mark.until, began) - OVERLAP_MS) : 0;
    const leftovers: Leftover[] = [];
    for (const source of sources) leftovers.push(...(await source(db, { since, afresh })));
    const until = Math.min(began, ...leftovers.map(({ closedAt }) => closedAt));
    await writeSetting(db, 'collected', JSON.stringify({ installation, taskQueue, until } satisfies Mark));
    this.hasLeftovers = leftovers.length > 0;
    return leftovers.flatMap(({ problem }) => problem ?? []);
  }

  private async noteGap(db: Database, { installation, until }: Mark, now: number): Promise<void> {
    const isSameServer = installation === this.needs.installation;
    // Temporal's shortest retention is an hour.
    if (isSameServer && now - until < OVERLAP_MS) return;
    const forgottenUntil = isSameServer ? now - (await this.needs.retentionMs()) : now;
    if (forgottenUntil <= until) return;
    await db
      .insertInto('gaps')
      .values({ from_at: until, to_at: forgottenUntil })
      .onConflict((it) => it.column('from_at').doUpdateSet({ to_at: forgottenUntil }))
      .execute();
  }
}
