// Lists, and the controls that search and page them. What they are set to is in the address.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { figure } from '../../../patching/report/words.js';
import type { Page } from '../../documents.js';
import { changed, currentQuery, go } from '../address.js';
import { Empty } from './text.js';

const TYPING_PAUSE_MS = 200;

interface TableProps<Row> {
  rows: readonly Row[];
  /** By their headings. */
  columns: Readonly<Record<string, (row: Row) => ComponentChildren>>;
  /** Keeps the focus on a row that moves. */
  keyOf?: (row: Row) => string;
  empty?: ComponentChildren;
}

/** As the report's cards: a row becomes a card on a narrow screen, and a column that no row uses is left out. */
export function Table<Row>({ rows, columns, keyOf, empty }: TableProps<Row>): VNode | null {
  if (rows.length === 0) return empty ? <Empty>{empty}</Empty> : null;
  const used = Object.entries(columns)
    .map(([name, cellOf]) => ({ name, cells: rows.map(cellOf) }))
    .filter(({ cells }) => cells.some(Boolean));
  return (
    <table class="cards">
      <thead>
        <tr>
          {used.map(({ name }) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={keyOf?.(row) ?? place}>
            {used.map(({ name, cells }) => (
              <td key={name} data-name={name}>
                {cells[place] || undefined}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** With `onEnter` it waits for that, since half a pattern is an error. */
export function SearchBox({ label, name = 'q', onEnter }: { label: string; name?: string; onEnter?: boolean }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  const value = currentQuery()[name] ?? '';
  useEffect(() => {
    // The address also changes by a link or the Back button.
    if (input.current && timer.current === undefined) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  function search(): void {
    timer.current = undefined;
    go(changed({ [name]: input.current?.value, page: undefined }), 'replaceState');
  }
  function typed(): void {
    if (onEnter && input.current?.value) return;
    clearTimeout(timer.current);
    timer.current = window.setTimeout(search, TYPING_PAUSE_MS);
  }
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      onInput={typed}
      onChange={onEnter ? search : undefined}
    />
  );
}

interface ChoiceProps {
  label: string;
  name?: string;
  /** The texts by their values. The value for no choice is empty. */
  options: readonly (readonly [string, string])[];
}

export function Choice({ label, name = 'show', options }: ChoiceProps): VNode {
  const value = currentQuery()[name] ?? '';
  const offered = options.some(([it]) => it === value) ? options : [...options, [value, value]];
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => go(changed({ [name]: currentTarget.value, page: undefined }))}
    >
      {offered.map(([it, text]) => (
        <option key={it} value={it}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** Each filter with the number of rows that it would show. Those with none are not offered. */
export function Filter<Name extends string>(props: {
  all: string;
  texts: Readonly<Record<Name, string>>;
  counts: Readonly<Record<NoInfer<Name> | 'all', number>> | undefined;
}): VNode {
  const { all, texts, counts } = props;
  const counted = (text: string, name: Name | 'all'): string => (counts ? `${text} (${figure(counts[name])})` : text);
  const offered = (Object.keys(texts) as Name[]).filter((it) => counts?.[it] !== 0 || it === currentQuery().show);
  const options = offered.map((name) => [name, counted(texts[name], name)] as const);
  return <Choice label="Show" options={[['', counted(all, 'all')], ...options]} />;
}

export function Pager({ of, name = 'page' }: { of: Page<unknown> | undefined; name?: string }): VNode | null {
  if (!of || of.pages < 2) return null;
  const { page, pages, total } = of;
  // A button that is disabled would lose the focus.
  const turn = (text: string, to: number): VNode => {
    const exists = to >= 1 && to <= pages;
    return (
      <button aria-disabled={!exists} onClick={() => exists && go(changed({ [name]: to > 1 ? to : undefined }))}>
        {text}
      </button>
    );
  };
  return (
    <>
      <output>
        {figure(total)} in all, page {figure(page)} of {figure(pages)}
      </output>
      {turn('Previous', page - 1)}
      {turn('Next', page + 1)}
    </>
  );
}
