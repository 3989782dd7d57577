// The hosts' events in the records. They are only ever added.
import { createHash } from 'node:crypto';
import { setImmediate as breathe } from 'node:timers/promises';
import { isoTime } from '../../platform/rules/duration.js';
import { chunksOf } from '../../platform/rules/lists.js';
import type { Database } from '../../records/migrations/index.js';
import type { EventPackage, HostEvent, KeyedEvent } from '../rules/host-event.js';

const ROWS_AT_ONCE = 200;
/** The order of events that have the same time, as within a visit. */
const ORDER: readonly HostEvent['event'][] = [
  'outside',
  'install',
  'rollback',
  'reboot',
  'restart',
  'failure',
  'clear',
];

/** Safe to repeat, and to call within a transaction. */
export async function addHostEvents(db: Database, events: readonly KeyedEvent[]): Promise<void> {
  const written = new Set<string>();
  for (const chunk of chunksOf(events, ROWS_AT_ONCE)) {
    const lists: { id: string; list: string }[] = [];
    const listId = (packages: EventPackage[]): string => {
      const list = JSON.stringify(packages);
      const id = createHash('sha256').update(list).digest('base64url');
      if (!written.has(id)) lists.push({ id, list });
      written.add(id);
      return id;
    };
    const rows = chunk.map(({ host, id, at, event, packages, ...fields }) => ({
      ...{ host, id, event, at: Date.parse(at) },
      fields: JSON.stringify(fields),
      packages: packages?.length ? listId(packages) : null,
    }));
    if (lists.length > 0) {
      await db
        .insertInto('package_lists')
        .values(lists)
        .onConflict((it) => it.doNothing())
        .execute();
    }
    await db
      .insertInto('host_events')
      .values(rows)
      .onConflict((it) => it.doNothing())
      .execute();
    // SQLite's driver never lets the worker's other work run.
    await breathe();
  }
}

/** Newest first. `keys` are those that one machine has had. */
export async function readHostEvents(db: Database, keys: readonly string[], since: number): Promise<HostEvent[]> {
  const rows = await db
    .selectFrom('host_events')
    .leftJoin('package_lists', 'package_lists.id', 'host_events.packages')
    .select(['at', 'event', 'fields', 'list'])
    .where('host', 'in', keys)
    .where('at', '>=', since)
    .execute();
  const events = rows.map(({ at, event, fields, list }): HostEvent => ({
    at: isoTime(at),
    event: event as HostEvent['event'],
    ...(JSON.parse(fields) as object),
    ...(list !== null && { packages: JSON.parse(list) as EventPackage[] }),
  }));
  return events.sort((a, b) => b.at.localeCompare(a.at) || ORDER.indexOf(b.event) - ORDER.indexOf(a.event));
}
