// Searching, filtering and paging, so that no answer grows with the fleet.
import { unique } from '../../platform/rules/lists.js';
import type { FilteredPage, Page, SomeHosts } from '../documents.js';
import type { Paging, Search } from '../routes.js';

const USUAL_SIZE = 50;
const NAMES_SHOWN = 12;

export type Filters<Row, Filter extends string> = Readonly<Record<Filter, (row: Row) => boolean>>;

export function pageOf<Row>(rows: readonly Row[], { page: asked = 1, size = USUAL_SIZE }: Paging): Page<Row> {
  const pages = Math.max(1, Math.ceil(rows.length / size));
  const page = Math.min(asked, pages);
  return { rows: rows.slice((page - 1) * size, page * size), total: rows.length, page, pages };
}

export function search<Row>(
  rows: readonly Row[],
  q: string | undefined,
  textsOf: (row: Row) => readonly (string | null | undefined)[],
): readonly Row[] {
  const wanted = q?.trim().toLowerCase();
  return wanted ? rows.filter((row) => textsOf(row).some((text) => text?.toLowerCase().includes(wanted))) : rows;
}

export function filteredPage<Row, Filter extends string>(
  rows: readonly Row[],
  filters: Filters<Row, Filter>,
  query: Search<Filter>,
): FilteredPage<Row, Filter> {
  const counts = Object.entries<(row: Row) => boolean>(filters).map(([name, fits]) => [name, rows.filter(fits).length]);
  return {
    ...pageOf(query.show ? rows.filter(filters[query.show]) : rows, query),
    counts: { all: rows.length, ...Object.fromEntries(counts) } as Record<Filter | 'all', number>,
  };
}

/** A filter for each value that a row can have. */
export function filtersBy<Row, Value extends string>(
  values: readonly Value[],
  has: (row: Row, value: Value) => boolean,
): Filters<Row, Value> {
  return Object.fromEntries(values.map((value) => [value, (row: Row) => has(row, value)])) as Filters<Row, Value>;
}

export function someHosts(rows: readonly (string | { host: string })[]): SomeHosts {
  const names = unique(rows.map((row) => (typeof row === 'string' ? row : row.host)));
  return { hosts: names.length, names: names.slice(0, NAMES_SHOWN) };
}
