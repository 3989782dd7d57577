// Reads the records of a scan. linux/awk/scan.awk describes them, and Windows answers in the same.
import { append } from '../../platform/rules/lists.js';
import type { HostFacts } from '../rules/facts.js';
import { type Advice, type HostContents, type InstalledPackage, severityNamed, worstOf } from '../rules/scan.js';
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

export function contentsIn(answer: Answer, facts: HostFacts): HostContents {
  const clock = Number(answer.one('clock'));
  if (!Number.isInteger(clock)) throw answer.invalid('time');
  const fixesOf = wordsByVersion(answer, 'fixes');
  const packages = [...new Set(answer.all('installed'))].sort().map((text): InstalledPackage => {
    const [name = '', version = '', source = name, sourceVersion = version] = text.split(' ');
    const fixes = fixesOf.get(`${name}=${version}`);
    return { name, version, source, sourceVersion, ...(fixes && { fixes }) };
  });
  return { facts, clock, kernel: answer.one('running-kernel'), ...(packages.length > 0 && { packages }) };
}

export function adviceIn(answer: Answer): Map<string, Advice> {
  const adviceOf = (words: string[]): Advice => ({
    advisories: words.filter((word) => !/^(=|CVE-)/.test(word)),
    cves: words.filter((word) => word.startsWith('CVE-')),
    severity: worstOf(words.filter((word) => word.startsWith('=')).map((word) => severityNamed(word.slice(1)))),
  });
  return new Map([...wordsByVersion(answer, 'advice')].map(([key, words]) => [key, adviceOf(words)]));
}
