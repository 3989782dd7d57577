// Joins shell and awk files into the one program that a host is sent.
import { readFileSync } from 'node:fs';
import { cached } from '../../platform/rules/lists.js';
import { PACKAGE_MANAGERS } from './managers/registry.js';
import type { PackageManager } from './managers/types.js';
import { assignments } from './quoting.js';

/** What is particular to one kind of host. shell/main.sh lists the functions that it must bring. */
export interface HostKind {
  /** Paths from this folder. */
  files: readonly string[];
  /** Shell text that no file holds. */
  generated: string;
}

/** awk runs its rules in this order. */
const AWK_PARTS = [
  'version',
  'database',
  'records',
  'members',
  'policy',
  'exclusions',
  'bans',
  'judge',
  'rollback',
  'transaction',
  'results',
  'reboot',
  'scan',
];
const AWK_FILES = AWK_PARTS.map((name) => `awk/${name}.awk`);
const COMMON_FILES = [
  'state',
  'disk',
  'output',
  'job',
  'hook',
  'activity',
  'main',
  'facts',
  'plan',
  'exclusions',
  'room',
  'download',
  'install',
  'rollback',
  'command',
  'restart',
  'reboot',
  'scan',
].map((name) => `shell/${name}.sh`);

function traitsFunction(manager: PackageManager): string {
  const flag = (isSet: boolean): string => (isSet ? '1' : '');
  const traits = assignments({
    family: manager.family,
    manager_folders: manager.folders.join(' '),
    reviewed_lines: manager.reviewedLines.join('|'),
    reading_runs_manager: flag(manager.readingRunsManager),
    reruns_failed_scripts: flag(manager.rerunsFailedScripts),
    flags_reboots: flag(manager.flagsReboots),
  });
  return `${manager.name}_traits() {\n${traits}}\n`;
}

export const REAL_HOST: HostKind = {
  files: [
    'shell/real-host.sh',
    'shell/inspect.sh',
    'shell/services.sh',
    'shell/old-code.sh',
    'shell/units.sh',
    ...new Set(PACKAGE_MANAGERS.flatMap(({ scripts }) => scripts.map((script) => `managers/${script}`))),
  ],
  generated:
    assignments({
      managers: PACKAGE_MANAGERS.map(({ name }) => name).join(' '),
      manager_processes: PACKAGE_MANAGERS.flatMap(({ processes }) => processes).join(' '),
    }) + PACKAGE_MANAGERS.map(traitsFunction).join(''),
};

const read = (file: string): string => readFileSync(new URL(file, import.meta.url), 'utf8');

/** Comments and indentation would be sent and parsed with every call. */
const compact = (text: string): string => text.replace(/^ *(#.*)?\n|^ +/gm, '');

export const awkProgram = (): string => compact(AWK_FILES.map(read).join(''));

/** The program in order, as it is written. `file` is left out for generated text. */
export function programParts(kind: HostKind): { file?: string; text: string }[] {
  return [
    { text: assignments({ judge_program: awkProgram() }) + kind.generated },
    ...[...COMMON_FILES, ...kind.files].map((file) => ({ file, text: read(file) })),
  ];
}

const programs = new Map<HostKind, string>();

/** It only defines functions and constants. `main ENTRY` runs it. */
export function programFor(kind: HostKind): string {
  return cached(programs, kind, () =>
    programParts(kind)
      .map(({ text }) => compact(text))
      .join(''),
  );
}
