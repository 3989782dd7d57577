// The worker's way to its database. It connects at first use, so a worker starts and patches without it.
import { existsSync } from 'node:fs';
import { atMost } from '../platform/at-most.js';
import type { Config } from '../platform/config/schema.js';
import { messageOf, WavelockError } from '../platform/rules/errors.js';
import { keepsRecords, type Location, locationOf, nameOf } from './location.js';
import type { Database } from './migrations/index.js';
import { requireOwner } from './owner.js';

const CLOSE_MS = 2000;
const LOGIN = 'Correct the user and the password in the URL, and restart the worker.';
/** By Node's code, or PostgreSQL's SQLSTATE. */
const REMEDIES: Partial<Record<string, string>> = {
  ECONNREFUSED: 'Start PostgreSQL, or correct the URL. Waves go on without it.',
  '28000': LOGIN,
  '28P01': LOGIN,
  '3D000': "Create it, with the URL's user as its owner.",
  '42501': "Make the URL's user the owner of the database and its tables.",
};

class Outage extends Error {}

export class Records {
  private opened?: { key: string; db: Promise<Database> };

  constructor(
    private readonly config: () => Config,
    /** Names the site, whose database this must be. */
    private readonly site?: string,
  ) {}

  /** Without the password. */
  get name(): string {
    return nameOf(locationOf(this.config()));
  }

  /** False with a cluster and no `database`. Then `use` throws an error that names that key. */
  get areKept(): boolean {
    return keepsRecords(this.config());
  }

  /** An outage is thrown as a plain `Error`, so an activity is retried. `work` must be safe to repeat. */
  async use<T>(work: (db: Database) => Promise<T>): Promise<T> {
    const config = this.config();
    const location = locationOf(config);
    try {
      const db = await this.open(location);
      // The default file is in .wavelock, which knows its owner itself.
      if (config.database && this.site) await requireOwner(db, nameOf(location), this.site, config.database.adoptFrom);
      return await work(db);
    } catch (error) {
      if (error instanceof WavelockError || error instanceof Outage) throw error;
      // A refused connection to a name with two addresses has only a code.
      const { code = '' } = error as NodeJS.ErrnoException;
      const cause = [messageOf(error) || code, REMEDIES[code]].filter(Boolean).join('. ');
      // With a `cause`, only the driver's words would be shown, and those do not name the database.
      throw new Outage(`The records in ${nameOf(location)} cannot be used: ${cause}`);
    }
  }

  async close(): Promise<void> {
    const { opened } = this;
    this.opened = undefined;
    // A pool waits for its queries, and a server that has vanished must not hold up the worker.
    const closing = opened?.db.then((db) => db.destroy()).catch(() => {});
    await atMost(CLOSE_MS, closing);
  }

  private async open(location: Location): Promise<Database> {
    const key = JSON.stringify(location);
    const known = this.opened;
    if (known?.key === key) {
      const db = await known.db;
      // SQLite would go on writing to a file that was removed.
      if (!('file' in location) || existsSync(location.file)) return db;
      if (this.opened !== known) return this.open(location);
    }
    const opening = { key, db: this.close().then(async () => (await import('./open.js')).openDatabase(location)) };
    this.opened = opening;
    opening.db.catch(() => {
      if (this.opened === opening) this.opened = undefined;
    });
    return opening.db;
  }
}
