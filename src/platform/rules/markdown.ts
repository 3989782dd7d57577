// For summaries and details, which Temporal's UI renders as Markdown. It lets HTML through.

/**
 * Others' text, which must not be read as Markdown. Not for a table's cell, which a bar would end all the same.
 * Temporal's limits are in bytes, so a character beyond ASCII counts as several towards `maxLength`.
 */
export function literal(text: string, maxLength = Infinity): string {
  let shown = '';
  let length = 0;
  for (const character of text.replaceAll('`', "'").replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ')) {
    length += character < '\x80' ? 1 : 4;
    if (length > maxLength) return `\`${shown}…\``;
    shown += character;
  }
  return `\`${shown || ' '}\``;
}

/** A link within Temporal's UI. It is relative to the page that renders details, so it holds under any public path. */
export function workflowLink(label: string, namespace: string, workflowId: string, runId?: string): string {
  const escaped = (part: string): string =>
    encodeURIComponent(part).replace(/[()'*]/g, (it) => `%${it.charCodeAt(0).toString(16)}`);
  const page = `namespaces/${escaped(namespace)}/workflows/${escaped(workflowId)}`;
  return `[${label}](./${page}${runId === undefined ? '' : `/${runId}/user-metadata`})`;
}

/** The UI draws a table with neither lines nor padding, so each cell ends with a wide space. */
export function markdownTable([header = [], ...rows]: readonly (readonly (string | number)[])[]): string {
  const line = (row: readonly (string | number)[]): string => `|${row.join('\u2003|')}|`;
  return [line(header), `|${header.map(() => ':--').join('|')}|`, ...rows.map(line)].join('\n');
}
