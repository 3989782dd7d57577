// Records in the OSV format, and archives of them, as tests write them.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { syncAdvisories } from '../../src/patching/advisories/sync.js';
import type { Database } from '../../src/records/migrations/index.js';

export const MODIFIED = '2026-06-01T00:00:00Z';

/** Without `fixed`, no fix is known. */
export const affects = (ecosystem: string, name: string, fixed?: string, more = {}) => ({
  package: { ecosystem, name },
  ranges: [{ type: 'ECOSYSTEM', events: [{ introduced: '0' }, ...(fixed ? [{ fixed }] : [])] }],
  ...more,
});

export const osv = (id: string, affected: object[], more = {}) => ({ id, modified: MODIFIED, affected, ...more });

export const kev = (...cves: string[]) => ({ count: cves.length, vulnerabilities: cves.map((cveID) => ({ cveID })) });

/** Gives the config's `advisories`. */
export function writeFeeds(dir: string, records: { id: string }[], exploited = ['CVE-2000-0001']) {
  mkdirSync(join(dir, 'osv'), { recursive: true });
  for (const record of records) writeFileSync(join(dir, 'osv', `${record.id}.json`), JSON.stringify(record));
  writeFileSync(join(dir, 'kev.json'), JSON.stringify(kev(...exploited)));
  return { osv: [join(dir, 'osv')], kev: join(dir, 'kev.json') };
}

/** Packs `folder` with Python's own modules. Gives the archive's path. */
export function archive(folder: string, format: 'zip' | 'tar' | 'gztar' | 'xztar') {
  const script = 'import shutil, sys; print(shutil.make_archive(sys.argv[1], sys.argv[2], sys.argv[1]))';
  return execFileSync('python3', ['-c', script, folder, format], { encoding: 'utf8' }).trim();
}

export const recordsIn = (db: Database) => ({ use: <T>(work: (db: Database) => Promise<T>) => work(db) });

/** Both sources are required, so that no test can fall back on the publishers' own. */
export const syncInto = (db: Database, advisories: { osv: string[]; kev: string }, options = {}) =>
  syncAdvisories(recordsIn(db), { advisories }, options, new AbortController().signal);
