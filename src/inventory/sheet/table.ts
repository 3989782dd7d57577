// Finds the header and the separator of a CSV export, below whatever title lines it has.
import { CsvError, parse } from 'csv-parse/sync';
import { fault } from '../entry.js';
import { columnOf, identifies } from './columns.js';

const SEPARATORS = [',', ';', '\t', '|'];
const MAX_TITLE_LINES = 30;

export interface Header {
  titles: string[];
  separator: string;
  /** How many lines of the file it takes to get past it. */
  lines: number;
}

function cellsOf(line: string, delimiter: string): string[] {
  try {
    return parse(line, { delimiter, relax_quotes: true, trim: true })[0] ?? [];
  } catch {
    return [];
  }
}

const score = (titles: string[]): number =>
  titles.some((title) => identifies(columnOf(title)?.field ?? 'group')) ? titles.filter(columnOf).length : 0;

/** The first of the lines that have the most known titles. */
export function findHeader(text: string): Header | undefined {
  const lines = text.split('\n', MAX_TITLE_LINES);
  const stated = /^"?sep=(.)/i.exec(lines[0] ?? '')?.[1];
  let best: Header | undefined;
  for (const [index, line] of lines.entries()) {
    for (const separator of stated ? [stated] : SEPARATORS) {
      const titles = cellsOf(line, separator);
      if (score(titles) > score(best?.titles ?? [])) best = { titles, separator, lines: index + 1 };
    }
  }
  return best;
}

/** Calls `onRow` for each record that is not blank. Wide exports are large, so records are not kept. */
export function readRows(file: string, text: string, header: Header, onRow: (cells: string[]) => void): void {
  const body = text.split('\n').fill('', 0, header.lines).join('\n');
  try {
    parse(body, {
      delimiter: header.separator,
      record_delimiter: '\n',
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
      ltrim: header.separator !== '\t',
      on_record: (cells: string[]) => {
        if (cells.some((cell) => cell.trim() !== '')) onRow(cells);
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw fault(
      { file, line: Number(error.lines) },
      'a quoted cell is not closed. Close it, or export the file again.',
    );
  }
}
