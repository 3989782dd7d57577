// A host's driver is its package manager, `windows`, or `none` where only command patches work.
import { PACKAGE_MANAGERS } from '../linux/managers/registry.js';
import type { Remedies } from '../linux/managers/types.js';

const WITHOUT_PACKAGES: Remedies = { halfInstalled: 'check the host', failedScript: 'check the host' };

const REMEDIES: ReadonlyMap<string, Remedies> = new Map([
  ...PACKAGE_MANAGERS.map(({ name, remedies }) => [name, remedies] as const),
  ['windows', WITHOUT_PACKAGES],
  ['none', WITHOUT_PACKAGES],
]);

export const DRIVERS: readonly string[] = [...REMEDIES.keys()];

export function remediesFor(driver: string): Remedies {
  const remedies = REMEDIES.get(driver);
  if (remedies === undefined) throw new RangeError(`${JSON.stringify(driver)} is not a driver.`);
  return remedies;
}

/** The package managers' names for a sentence: "a, b or c". */
export function anyPackageManager(): string {
  const names = PACKAGE_MANAGERS.map(({ name }) => name).sort();
  return `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
}

/** Repositories of deb packages have no advisories, so the worker's feeds stand in for them. */
export const needsFeeds = (driver: string): boolean =>
  PACKAGE_MANAGERS.some(({ name, family }) => name === driver && family === 'deb');

const MICROSOFT_ADVISORIES = /^(MS\d\d-\d|ADV\d)/i;

/** The driver of the only systems that this advisory can be for, if its ID tells. */
export function issuerOf(advisory: string): string | undefined {
  if (MICROSOFT_ADVISORIES.test(advisory)) return 'windows';
  return PACKAGE_MANAGERS.find(({ advisories }) => advisories.test(advisory))?.name;
}
