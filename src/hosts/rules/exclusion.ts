// Exclusions: what a wave must leave alone. The host's manager works out what else they hold back.
import type { PackageChange } from './patch.js';

export interface Exclusion {
  /** A package's name or a KB, with `*`, `?` and `[a-z]` as in a shell. */
  name: string;
  /** Only this version, which may be a glob too. Without an epoch or a release, it stands for any. */
  version?: string;
  reason: string;
  /** A wave's own exclusion narrows what it asks for. The config's can deny it what it names. */
  source: 'config' | 'wave';
}

/** An update that an exclusion has left out: it matches one, or cannot go in without something that does. */
export interface Excluded {
  name: string;
  version: string;
  reason: string;
}

/** The `held` of such an update in a frozen list. Unlike one that the host holds, it never goes in under that plan. */
const BY_EXCLUSION = 'exclusion';

export const isLeftOut = ({ held }: PackageChange): boolean => held === BY_EXCLUSION;

export const asLeftOut = ({ name, version }: Excluded): PackageChange => ({
  name,
  from: null,
  to: version,
  held: BY_EXCLUSION,
});

/** `patterns` are NAME or NAME=VERSION, as the schemas have checked them. */
export function exclusionsFrom(patterns: readonly string[], reason: string, source: Exclusion['source']): Exclusion[] {
  return patterns.map((pattern) => {
    const [name = '', version] = pattern.split('=');
    return { name, ...(version !== undefined && { version }), reason, source };
  });
}

/** It can match no package of Linux, so no manager need be asked about it. */
export const isOnlyForWindows = ({ name }: Exclusion): boolean => /^KB\d{4}/i.test(name);

/** A glob for Linux, such as `k*`, must not match every update of Windows by chance. */
export const isKbPattern = ({ name, version }: Exclusion): boolean =>
  version === undefined && /^(KB|[Kk][Bb](?=\d))?[\d*?[\]-]+$/.test(name);
