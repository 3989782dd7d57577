// Tells the formats apart. Inventories often have no extension, and exports often the wrong one.
import { extname } from 'node:path';
import { readText } from '../files/text.js';
import { fault } from './entry.js';
import { MAX_FILE_MEGABYTES } from './limits.js';
import { findHeader, type Header } from './sheet/table.js';

export type Content = { text: string } & ({ format: 'ini' | 'yaml' | 'list' } | { format: 'sheet'; header: Header });

/** As the first line of a list, these are as likely to be a host as a title. */
const HOST_OR_TITLE = /^(host|server|computer|device|machine|node|vm|asset|ip|serial)s?0?$/;

function isHeader(header: Header, text: string, isCsv: boolean): boolean {
  if (header.titles.length > 1) return true;
  const above = text.split('\n', header.lines - 1);
  if (above.some((line) => /^\s*[\w.-]*[\d.][\w.-]*\s*$/.test(line))) return false;
  const [title = ''] = header.titles;
  return !title.startsWith('#') && !title.endsWith('0') ? isCsv || !HOST_OR_TITLE.test(title) : /name0$/i.test(title);
}

export function readContent(file: string): Content {
  const extension = extname(file).toLowerCase();
  if (/^\.(xls[xmb]?|ods|numbers)$/.test(extension)) throw fault({ file }, 'this is a workbook. Save it as CSV.');
  const text = readText(file, MAX_FILE_MEGABYTES);
  if (text.includes('\0')) throw fault({ file }, 'this is not a text file. Export it as CSV.');
  if (text.startsWith('$ANSIBLE_VAULT;') || text.startsWith('#!/')) {
    const cause = text.startsWith('#') ? 'runs no inventory scripts' : 'cannot decrypt this file';
    throw fault({ file }, `wavelock ${cause}. Give it the output of ansible-inventory --list.`);
  }
  if (['.yml', '.yaml', '.json'].includes(extension)) return { text, format: 'yaml' };
  if (extension === '.ini') return { text, format: 'ini' };

  const isCsv = extension === '.csv' || extension === '.tsv';
  if (!isCsv) {
    const first = /^[ \t]*([^#;\s].*)/m.exec(text)?.[1] ?? '';
    if (/^(---(\s|$)|%YAML|\{|[^\s:]+:\s*(#.*|[&{].*)?$|plugin: )/.test(first)) return { text, format: 'yaml' };
    if (/^[ \t]*(\[[^\s,;]+\]\s*(#.*)?$|[^\s#,;]+[ \t]+\w+=)/m.test(text)) return { text, format: 'ini' };
  }
  const header = findHeader(text);
  if (header && isHeader(header, text, isCsv)) return { text, format: 'sheet', header };
  // Names alone are an Ansible inventory too, with its ranges and group_vars.
  const foreign = /^(?![ \t]*[#;])[^#\n]*?([\\,;"\p{Cf}]|\$[ \t]*$|\S[ \t]+[^\s#])/mu.test(text);
  return { text, format: isCsv || foreign ? 'list' : 'ini' };
}
