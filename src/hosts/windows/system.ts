// Joins the PowerShell files into one program, and gives it its request as encoded JSON.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { jsonMembers } from '../protocol/journal.js';
import { type Item, type Operation, type System, wholeSeconds } from '../protocol/operation.js';
import { isKbPattern, isLeftOut } from '../rules/exclusion.js';

const FILES = [
  'state',
  'disk',
  'output',
  'job',
  'hook',
  'activity',
  'servicing',
  'facts',
  'catalog',
  'unplanned',
  'exclusions',
  'plan',
  'updates',
  'download',
  'install',
  'scan',
  'main',
];

const read = (name: string): string => readFileSync(new URL(`${name}.ps1`, import.meta.url), 'utf8');
const base64 = (text: string, encoding?: BufferEncoding): string => Buffer.from(text, encoding).toString('base64');
const withoutComments = (script: string): string => script.replace(/^ *#.*\n/gm, '');

let loaded: { command: string; program: string } | undefined;

function load(): { command: string; program: string } {
  const bootstrap = base64(withoutComments(read('bootstrap')), 'utf16le');
  return {
    command: `powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass -EncodedCommand ${bootstrap}`,
    program: FILES.map(read).join(''),
  };
}

function describe(item: Item): object {
  const { patch, packages, frozenAt, command, key, wave, chain, onSuperseded, rebootAfter, exclude = [] } = item;
  return {
    ...patch,
    key,
    packages: packages?.filter((change) => !isLeftOut(change)),
    leftOut: packages?.filter(isLeftOut).map(({ to }) => to),
    exclude: exclude.filter(isKbPattern).map(({ name, reason }) => ({ name, reason: encodeURIComponent(reason) })),
    frozen: packages !== undefined,
    frozenAt,
    newer: onSuperseded === 'newer',
    rebootAfter: rebootAfter === true || command?.reboot === true,
    author: jsonMembers({ patch: key, wave, chain }),
    ...(command && { check: command.check, install: command.install, seconds: wholeSeconds(command.timeout) }),
  };
}

function values(operation: Operation): object {
  switch (operation.name) {
    case 'probe':
    case 'scan':
      return { folder: `probe-${randomUUID()}`, items: operation.items.map(describe) };
    case 'install':
    case 'download':
      return { items: operation.items.map(describe), stamp: jsonMembers(operation.stamp) };
    case 'reboot': {
      // Only a job can see whether Windows Update is busy. Each request is a new one, as the marker stops repeats.
      const folder = `reboot-${randomUUID()}`;
      return { folder, stamp: jsonMembers(operation.stamp), waves: JSON.stringify(operation.waves) };
    }
    case 'run': {
      const env = Object.entries(operation.env).map(([name, value]) => ({ name, value }));
      return { env, seconds: wholeSeconds(operation.timeoutMs) };
    }
    case 'test':
      return { seconds: wholeSeconds(operation.timeoutMs) };
    default:
      return {};
  }
}

export const windowsSystem: System = (operation, waits) => {
  const { command, program } = (loaded ??= load());
  const request = base64(JSON.stringify({ ...operation, ...waits, ...values(operation) }));
  // Inside braces, a script that was cut short on its way is a syntax error and runs no part.
  const script = `param($source)\n. {\n$encodedRequest = '${request}'\n${program}}`;
  return { command, opening: '', input: `${base64(script)}\n` };
};
