// The fenced blocks of the manual. `sh run` marks commands that a test runs, and `yaml file=NAME` a file that they use.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './project.js';

export function blocksOf(page: string) {
  const fences = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```(\w+)( [^\n]*)?\n([^]*?)^```$/gm);
  return [...fences].map(([, language, info = '', text]) => ({
    language,
    text,
    run: info === ' run',
    file: /file=(\S+)/.exec(info)?.[1],
  }));
}

export const commandsIn = (text: string) =>
  text
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => /^\w/.test(line));
