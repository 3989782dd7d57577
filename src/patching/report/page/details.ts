// What page.js shows when a host is opened. Equal changes, lists and results are stored once, and named by position.
import type { Span } from '../../rules/ledger.js';
import type { TargetReport } from '../documents.js';
import { versionText } from '../phrases.js';
import type { Label } from '../words.js';
import { legible, Markup } from './markup.js';

export type Result = Omit<TargetReport, 'host' | 'outcome'> & { label: Label };

export interface HostDetails {
  notes: readonly (string | false | undefined)[];
  spans?: readonly Span[];
  results: readonly Result[];
}

class Pool {
  private readonly positions = new Map<string, number>();

  add(value: unknown): number {
    const json = JSON.stringify(value);
    const position = this.positions.get(json) ?? this.positions.size;
    this.positions.set(json, position);
    return position;
  }

  toJSON(): unknown[] {
    return [...this.positions.keys()].map((json) => JSON.parse(json) as unknown);
  }
}

export function detailsData(entries: readonly HostDetails[]): Markup {
  const labels = new Pool();
  const changes = new Pool();
  const lists = new Pool();
  const texts = new Pool();
  const results = new Pool();
  const text = (value?: string | false): number | undefined => (value ? texts.add(value) : undefined);
  const resultOf = ({
    patch,
    key,
    label,
    by,
    detail,
    logTail,
    packages = [],
    held = [],
    excluded = [],
  }: Result): number => {
    const list = [
      ...[...packages, ...held].map((change) => [change.name, change.from, versionText(change)]),
      ...excluded.map(({ name, version, reason }) => [name, '', `${version} (excluded: ${reason})`]),
    ].map((row) => changes.add(row));
    return results.add({
      patch: key ?? patch,
      label: labels.add(label),
      by,
      detail: text(detail),
      log: text(logTail),
      list: list.length > 0 ? lists.add(list) : undefined,
    });
  };
  const hosts = entries.map((host) => {
    const notes = host.notes.flatMap((note) => text(note) ?? []);
    const spans = (host.spans ?? []).map(({ phase, wave, from, to }) => [
      text(`${phase} for ${wave}`),
      Date.parse(from),
      Date.parse(to) - Date.parse(from),
    ]);
    return [host.results.map(resultOf), notes, spans];
  });
  const json = JSON.stringify({ labels, changes, lists, texts, results, hosts }, (_key, value: unknown) =>
    typeof value === 'string' ? legible(value) : value,
  );
  // Only "<" can end a script element early.
  return new Markup(`<script type="application/json" id="details">${json.replaceAll('<', '\\u003c')}</script>`);
}
