// Both kinds of database, for tests that must hold on each.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe } from 'vitest';
import type { Location } from '../../src/records/location.js';
import type { Database } from '../../src/records/migrations/index.js';
import { openDatabase } from '../../src/records/open.js';
import { Postgres } from './postgres.js';

export interface TestDatabase {
  db: Database;
  location: Location;
  /** The test's own folder. */
  dir: string;
}

/** Declares the tests once for each kind. Each test finds a new, migrated database in `it.db`. */
export function onBothDatabases(tests: (it: TestDatabase) => void) {
  describe.each(['SQLite', 'PostgreSQL'])('on %s', (kind) => {
    const current = {} as TestDatabase;
    let postgres: Postgres | undefined;
    let dir: string;
    beforeAll(async () => {
      if (kind === 'PostgreSQL') postgres = await Postgres.create();
    });
    beforeEach(async () => {
      dir = mkdtempSync(join(tmpdir(), 'wavelock-records-'));
      current.dir = dir;
      current.location = postgres ? { url: await postgres.newDatabase() } : { file: join(dir, 'records.db') };
      current.db = await openDatabase(current.location);
    });
    afterEach(async () => {
      await current.db.destroy();
      rmSync(dir, { recursive: true, force: true });
    });
    afterAll(() => postgres?.close());
    tests(current);
  });
}
