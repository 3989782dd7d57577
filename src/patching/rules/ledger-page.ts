// Records as they are stored. Hosts have most of their packages in common, also where their lists differ, so a page
// holds each change once, and each distinct list once.
import type { Excluded } from '../../hosts/rules/exclusion.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { HostRecord, TargetRecord } from './ledger.js';

type ListName = 'planned' | 'changed' | 'changedEarlier';
type PackedTarget = Omit<TargetRecord, ListName | 'excluded'> & Partial<Record<ListName | 'excluded', number>>;
type PackedRecord = Omit<HostRecord, 'targets'> & { targets: PackedTarget[] };

/** A target names a list by its place in `lists`, and a list names a change by its place in `changes`. */
interface Page {
  format: 2;
  changes: PackageChange[];
  lists: number[][];
  /** The distinct values of `excluded`, if any target has one. */
  exclusions?: Excluded[][];
  records: PackedRecord[];
}

export type LedgerPage = Page | { format: 1; lists: PackageChange[][]; records: PackedRecord[] };

/** Leaves room for the last record within the 500 KB that we allow a payload. */
const PAGE_BYTES = 250_000;

export function packPages(records: readonly HostRecord[]): Page[] {
  const pages: Page[] = [];
  const known = new Map<string, number>();
  let bytes = Infinity;
  const placeIn = <T>(store: T[], value: T): number => {
    const text = JSON.stringify(value);
    if (!known.has(text)) {
      known.set(text, store.push(value) - 1);
      bytes += text.length;
    }
    return known.get(text) as number;
  };
  for (const record of records) {
    if (bytes > PAGE_BYTES) {
      pages.push({ format: 2, changes: [], lists: [], records: [] });
      known.clear();
      bytes = 0;
    }
    const page = pages.at(-1) as Page;
    const pack = (list?: PackageChange[]): number | undefined => {
      const places = list?.map((change) => placeIn(page.changes, change));
      return places && placeIn(page.lists, places);
    };
    const targets = record.targets.map((it) => ({
      ...it,
      planned: pack(it.planned),
      changed: pack(it.changed),
      changedEarlier: pack(it.changedEarlier),
      excluded: it.excluded?.length ? placeIn((page.exclusions ??= []), it.excluded) : undefined,
    }));
    page.records.push({ ...record, targets });
    bytes += JSON.stringify(page.records.at(-1)).length;
  }
  return pages;
}

/** Equal lists come out as one array. */
export function unpackPage(page: LedgerPage): HostRecord[] {
  const lists = page.format === 1 ? page.lists : [];
  const unpack = (place?: number): PackageChange[] | undefined => {
    if (place === undefined) return undefined;
    if (page.format === 2) lists[place] ??= page.lists[place]?.map((it) => page.changes[it]) as PackageChange[];
    return lists[place];
  };
  // A spread that gains members is several times as slow as this, and a wave has up to 100,000 targets.
  const unpackTarget = (target: PackedTarget): TargetRecord =>
    Object.assign({}, target, {
      planned: unpack(target.planned),
      changed: unpack(target.changed),
      changedEarlier: unpack(target.changedEarlier),
      excluded: page.format === 2 && target.excluded !== undefined ? page.exclusions?.[target.excluded] : undefined,
    });
  return page.records.map((record) => ({ ...record, targets: record.targets.map(unpackTarget) }));
}
