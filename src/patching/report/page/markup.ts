// Templates in which every value is text, unless it is itself the result of a template.

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** A terminal's codes for colours, cursors, titles and links. Node can strip them, but the console's pages use this too. */
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([AB0])/g;

/** Logs carry colour codes, and a direction override could make a name read as another. */
export const legible = (text: string): string =>
  text.replace(TERMINAL_CODES, '').replace(/[^\P{Cc}\n\r\t]|[\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  if (content === false || content === undefined) return '';
  return legible(String(content)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  // The source's indentation would be repeated for every host.
  return new Markup(parts.map((part, i) => part.replace(/\n\s*/g, ' ') + sourceOf(values[i])).join(''));
}

export const section = (id: string, title: string, ...content: Content[]): Markup =>
  markup`<section id="${id}"><h2>${title}</h2>${content}</section>`;

/** Nothing, if there are no rows. */
export function grid(header: readonly string[], rows: readonly (readonly Content[])[]): Content {
  if (rows.length === 0) return undefined;
  const body = rows.map((row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>`);
  return markup`<table><thead><tr>${header.map((it) => markup`<th>${it}</th>`)}</tr></thead><tbody>${body}</tbody></table>`;
}

/** Nothing, if there is no table. */
export const titled = (title: string, table: Content): Content => table && markup`<h3>${title}</h3>${table}`;

/** A grid whose rows become cards on a narrow screen, without the columns that no row uses. */
export function cards(header: readonly string[], rows: readonly (readonly Content[])[]): Content {
  if (rows.length === 0) return undefined;
  const used = [...header.entries()].filter(([column]) => rows.some((row) => row[column]));
  const head = used.map(([, name]) => markup`<th data-name="${name}">${name}</th>`);
  const body = rows.map(
    (row) => markup`<tr>${used.map(([column, name]) => markup`<td data-name="${name}">${row[column]}</td>`)}</tr>`,
  );
  return markup`<table class="cards"><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`;
}
