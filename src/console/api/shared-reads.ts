// However many pages ask the same question, Temporal is asked once, and the answer serves them all for a while.
import { WavelockError } from '../../platform/rules/errors.js';

/** So that a large fleet's read is under way for only a fifth of the time. */
const KEPT_PER_MS_READ = 4;
/** A read that waited out an outage says nothing about its cost. */
const LONGEST_STRETCH_MS = 20_000;
const FAILURE_KEPT_MS = 1000;
const MOST_UNDER_WAY = 32;

export interface Freshness {
  ms: number;
  /** An answer that was read under another version is not used. */
  version?: string;
  /** Unless this is false, an answer that was slow to read is kept for longer than `ms`. */
  stretch?: boolean;
}

interface Entry<T> {
  answer: Promise<T>;
  version?: string;
  /** Unset while it is being read. */
  usableUntil?: number;
}

export class SharedReads<T> {
  /** Oldest first. */
  private readonly entries = new Map<string, Entry<T>>();
  private underWay = 0;

  /** `most` is how many answers are kept. */
  constructor(private readonly most = 50) {}

  get(key: string, { ms, version, stretch = true }: Freshness, read: () => Promise<T>): Promise<T> {
    const known = this.entries.get(key);
    if (known && known.version === version && Date.now() < (known.usableUntil ?? Infinity)) return known.answer;
    if (this.underWay >= MOST_UNDER_WAY) {
      return Promise.reject(new WavelockError('Busy', 'The console has too many questions under way. Try again.'));
    }
    const startedAt = Date.now();
    const entry: Entry<T> = { answer: read(), version };
    const keepFor = (keptMs: number): void => {
      this.underWay -= 1;
      entry.usableUntil = Date.now() + keptMs;
    };
    this.underWay += 1;
    entry.answer.then(
      () =>
        keepFor(Math.max(ms, stretch ? Math.min(KEPT_PER_MS_READ * (Date.now() - startedAt), LONGEST_STRETCH_MS) : 0)),
      () => keepFor(FAILURE_KEPT_MS),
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

  private makeRoom(): void {
    for (const [key, { usableUntil }] of this.entries) {
      if (usableUntil === undefined) continue;
      if (this.entries.size > this.most || usableUntil <= Date.now()) this.entries.delete(key);
    }
  }
}
