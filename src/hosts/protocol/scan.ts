// Reads the records of a scan. linux/awk/scan.awk describes them, and Windows answers in the same.
import { append } from '../../platform/rules/lists.js';
import type { HostFacts } from '../rules/facts.js';
import {
  type Advice,
  type HostContents,
  type InstalledPackage,
  type NotInEffect,
  severityNamed,
  worstOf,
} from '../rules/scan.js';
import type { Answer } from './answer.js';

/** The words of all records of one name, by `package=version`. Each once and sorted, so that alike hosts say the same. */
function wordsByVersion(answer: Answer, record: string): Map<string, string[]> {
  const lists = new Map<string, string[]>();
  for (const text of answer.all(record)) {
    const [name, version, ...words] = text.split(' ').filter(Boolean);
    for (const word of words) append(lists, `${name}=${version}`, word);
  }
  return new Map([...lists].map(([key, words]) => [key, [...new Set(words)].sort()]));
}

export function packagesIn(answer: Answer, record: 'installed' | 'offered'): InstalledPackage[] {
  return [...new Set(answer.all(record))].sort().map((text) => {
    const [name = '', version = '', source = name, sourceVersion = version] = text.split(' ');
    return { name, version, source, sourceVersion };
  });
}

function notInEffectIn(answer: Answer): NotInEffect | undefined {
  if (!answer.has('awaits-reboot')) return undefined;
  const restart = answer.has('awaits-restart') ? answer.words('awaits-restart') : undefined;
  const reexec = answer.has('awaits-reexec') ? answer.words('awaits-reexec') : undefined;
  return { unfinished: answer.words('halfway'), reboot: answer.words('awaits-reboot'), restart, reexec };
}

export function contentsIn(answer: Answer, facts: HostFacts): HostContents {
  const clock = Number(answer.one('clock'));
  if (!Number.isInteger(clock)) throw answer.invalid('time');
  const fixesOf = wordsByVersion(answer, 'fixes');
  const lacksOf = wordsByVersion(answer, 'lacks');
  const packages = packagesIn(answer, 'installed').map((installed): InstalledPackage => {
    const fixes = fixesOf.get(`${installed.name}=${installed.version}`);
    const lacks = lacksOf.get(`${installed.name}=${installed.version}`);
    return { ...installed, ...(fixes && { fixes }), ...(lacks && { lacks }) };
  });
  const listed = packages.length > 0 && { packages, notInEffect: notInEffectIn(answer) };
  return { facts, clock, kernel: answer.one('running-kernel'), ...listed };
}

export function adviceIn(answer: Answer): Map<string, Advice> {
  const adviceOf = (words: string[]): Advice => ({
    advisories: words.filter((word) => !/^(=|CVE-)/.test(word)),
    cves: words.filter((word) => word.startsWith('CVE-')),
    severity: worstOf(words.filter((word) => word.startsWith('=')).map((word) => severityNamed(word.slice(1)))),
  });
  return new Map([...wordsByVersion(answer, 'advice')].map(([key, words]) => [key, adviceOf(words)]));
}

/** `security` is a scan's second item. A host without a security source says otherwise, since it is not offered the fixes at all. */
export const lacksLabels = (answer: Answer): boolean => /^(no-data|third-party)\b/.test(answer.one('why 2') ?? '');
