// However many pages ask the same question, Temporal is asked once, and the answer serves them all for a while.
import { classify, WavelockError } from '../../platform/rules/errors.js';

/** So that a large fleet's read is under way for only a fifth of the time, however often the fleet changes. */
const REST_PER_MS_READ = 4;
/** A read that waited out an outage says nothing about its cost. */
const LONGEST_REST_MS = 20_000;
const FAILURE_KEPT_MS = 10_000;
const OUTAGE_KEPT_MS = 1000;
const SWEEP_MS = 10_000;
const MOST_UNDER_WAY = 32;

export interface Freshness {
  ms: number;
  /** A change of it ends an answer's time early. */
  version?: string;
  /** Unless this is false, a slow read is followed by a rest, in which its answer is used whatever has changed. */
  rests?: boolean;
}

interface Entry<T> {
  answer: Promise<T>;
  version?: string;
  /** Both are endless while it is being read. */
  restsUntil: number;
  freshUntil: number;
}

function failureKeptMs(error: unknown): number {
  const { type } = classify(error);
  return type === 'TemporalUnreachable' || type === 'NoWorker' ? OUTAGE_KEPT_MS : FAILURE_KEPT_MS;
}

export class SharedReads<T> {
  /** Oldest first. */
  private readonly entries = new Map<string, Entry<T>>();
  private underWay = 0;
  private sweep?: NodeJS.Timeout;

  /** `most` is how many answers are kept. */
  constructor(private readonly most = 50) {}

  get(key: string, { ms, version, rests = true }: Freshness, read: () => Promise<T>): Promise<T> {
    const startedAt = Date.now();
    const known = this.entries.get(key);
    if (known && startedAt < (known.version === version ? known.freshUntil : known.restsUntil)) return known.answer;
    if (this.underWay >= MOST_UNDER_WAY) {
      return Promise.reject(new WavelockError('Busy', 'The console has too many questions under way. Try again.'));
    }
    const entry: Entry<T> = { answer: read(), version, restsUntil: Infinity, freshUntil: Infinity };
    const keep = (freshMs: number, restMs: number): void => {
      this.underWay -= 1;
      entry.restsUntil = Date.now() + restMs;
      entry.freshUntil = Date.now() + Math.max(freshMs, restMs);
    };
    this.underWay += 1;
    entry.answer.then(
      () => keep(ms, rests ? Math.min(REST_PER_MS_READ * (Date.now() - startedAt), LONGEST_REST_MS) : 0),
      (error: unknown) => keep(Math.min(ms, failureKeptMs(error)), 0),
    );
    this.entries.delete(key);
    this.entries.set(key, entry);
    this.makeRoom();
    return entry.answer;
  }

  /** After an action, whoever did it must see its effect. */
  forget(key: string): void {
    this.entries.delete(key);
  }

  /** It comes round again while anything is kept, so that a large answer goes also if nobody asks any more. */
  private makeRoom(): void {
    for (const [key, { freshUntil }] of this.entries) {
      if (freshUntil === Infinity) continue;
      if (this.entries.size > this.most || freshUntil <= Date.now()) this.entries.delete(key);
    }
    clearTimeout(this.sweep);
    if (this.entries.size > 0) this.sweep = setTimeout(() => this.makeRoom(), SWEEP_MS).unref();
  }
}
