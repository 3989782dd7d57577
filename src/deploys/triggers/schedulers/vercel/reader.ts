import { basename, dirname, join } from 'node:path';
import { type Dialect, parseDialect } from '../../../../platform/calendar/dialects.js';
import { redact } from '../../../../platform/redact.js';
import { SECRETS_IN_COMMANDS } from '../../../../platform/secret-forms.js';
import { judgeCode, moduleAt } from '../../evidence/code.js';
import { found, hintsAtDeploy, startTrail, unopened } from '../../evidence/trail.js';
import { jsonTree } from '../../syntax/json.js';
import { scriptTree } from '../../syntax/script.js';
import { tomlTree } from '../../syntax/toml.js';
import { at, isRecord, itemPaths, requiredText, textAt, type Tree } from '../../syntax/tree.js';
import type { Entry, Finding, Source, Target } from '../../types.js';
import type { Reader } from '../scheduler.js';

const VERCEL_CRON: Dialect = {
  weekdays: [0, 6],
  macros: false,
  quartz: false,
  unrestricted: /^\*$/,
  compensates: true,
};

function judge(root: string, route: string, target: Target | undefined): Finding[] {
  const trail = startTrail(target, {});
  if (hintsAtDeploy(route)) return found(trail, 'maybe', 'calls a route whose name speaks of a deploy');
  const places = [route, `pages/${route}`, `src/pages/${route}`, `app/${route}/route`, `src/app/${route}/route`];
  const handler = places.map((place) => moduleAt(join(root, place))).find(Boolean);
  return handler ? judgeCode(handler, trail) : unopened(trail, route, 'calls a route whose code is not here');
}

function treeOf({ file, text, gap }: Source): Tree {
  if (file.endsWith('.toml')) return tomlTree(text);
  if (!/\.[cm]?[jt]s$/.test(file)) return jsonTree(text);
  // Any module may be called vercel.js. Vercel's own exports `config`.
  const isConfig =
    file.endsWith('ts') || /\bexport\s+(const\s+|\{[^}]*)config\b|\bexports(\.|\s*=\s*\{\s*)config\b/.test(text);
  return scriptTree(text, ['crons', 'schedules'], (line, why) => gap(line, why, isConfig ? {} : { advisory: true }));
}

export const reader: Reader = {
  ownsPath: (file) => /^vercel\.(json|toml|m?ts|[cm]?js)$/.test(basename(file)),
  resembles: (text, file) => file.endsWith('.json') && /"crons"\s*:\s*\[\s*\{|"schedules"\s*:\s*\{/.test(text),
  generatedFolders: ['.vercel'],
  read(source) {
    const { file } = source;
    const tree = treeOf(source);
    const schedules = at(tree.value, 'schedules');
    const named = isRecord(schedules)
      ? Object.keys(schedules).map((name) => ['schedules', name])
      : itemPaths(tree, ['schedules']);
    return [...itemPaths(tree, ['crons']), ...named].map((item): Entry => {
      const schedule = requiredText(tree, [...item, 'schedule']);
      const [timezone = null, path, code] = ['timezone', 'path', 'function'].map((key) =>
        textAt(tree.value, ...item, key),
      );
      const name = typeof item[1] === 'string' ? item[1] : undefined;
      const route = (path ?? code ?? '').replace(/\?.*/, '');
      const shown = path === undefined ? null : redact(path, SECRETS_IN_COMMANDS);
      return {
        kind: 'vercel',
        schedule,
        timezone,
        enabled: true,
        file,
        line: tree.lineOf([...item, 'schedule']),
        details: { path: shown, ...(name && { name }), ...(code && { function: code }) },
        label: name ?? basename(redact(route, SECRETS_IN_COMMANDS)),
        identity: [shown ?? code ?? null],
        timing: () => ({ calendar: parseDialect(schedule, VERCEL_CRON), zone: timezone ?? 'UTC' }),
        findings: (target) => judge(dirname(file), route, target),
        removal: () => ({ edits: tree.cut(item) }),
      };
    });
  },
};
