// CSV whose cells a spreadsheet takes as text, whoever wrote them.
import { stringify } from 'csv-stringify/sync';

/** Excel spills what is beyond 32,767 characters into the next row. */
const MAX_CELL_LENGTH = 32_000;
/** Where the list separator is a semicolon, a spreadsheet starts a cell after each one, in quotes or not. */
const FORMULA_START = /(^|;)(?=[ "]*[=+\-@＝＋－＠])/g;

function asText(value: string): string {
  const text = value.replace(/\p{Cc}+/gu, ' ').replace(FORMULA_START, "$1'");
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}... (cut; --json has the rest)` : text;
}

export function spreadsheet(columns: string[], rows: object[]): string {
  // Without a BOM, Excel reads UTF-8 in the local code page.
  return stringify(rows, {
    bom: true,
    header: true,
    columns,
    record_delimiter: 'windows',
    cast: { string: asText, boolean: String },
  });
}
