// A database is one site's. Two sites may both have a web1, and its history must not be a mix of theirs.
import { WavelockError } from '../platform/rules/errors.js';
import type { Database } from './migrations/index.js';
import { readSetting } from './settings.js';

/** The first site to use a database owns it. `adoptFrom` names an owner from which `site` may take it. */
export async function requireOwner(db: Database, place: string, site: string, adoptFrom?: string): Promise<void> {
  let owner = await readSetting(db, 'owner');
  if (owner === site) return;
  // Each is one statement, so of two sites that try at once only one succeeds.
  if (owner === undefined) {
    await db
      .insertInto('settings')
      .values({ name: 'owner', value: site })
      .onConflict((it) => it.doNothing())
      .execute();
  } else if (owner === adoptFrom) {
    await db
      .updateTable('settings')
      .set({ value: site })
      .where('name', '=', 'owner')
      .where('value', '=', owner)
      .execute();
  }
  owner = await readSetting(db, 'owner');
  if (owner === site) return;
  throw new WavelockError(
    'InvalidConfig',
    `${place} holds the records of another site, ${owner}, so ${site} does not use it. Give each site a database of ` +
      `its own. If only the task queue or the Temporal server is new, add "adoptFrom: ${owner}" to "database".`,
  );
}
