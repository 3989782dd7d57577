/** What a wave asks for, in normal form. */
export type Patch =
  | { kind: 'package'; name: string; version?: string }
  | { kind: 'set'; name: 'security' | 'all' }
  | { kind: 'kb' | 'cve' | 'advisory' | 'command'; name: string }
  /** Undoes the wave of this name. `parsePatch` never gives it, so no wave file or saved plan can ask for a downgrade. */
  | { kind: 'rollback'; name: string };

/** `from` is null for a package that arrives as a dependency, or beside its older versions. */
export interface PackageChange {
  name: string;
  from: string | null;
  to: string;
  /** Installed packages of other names that go when this one comes. */
  replaces?: string[];
  /** Only in a plan: why the host keeps this update back, in one word. It goes in only if that has ended by then. */
  held?: string;
  /** Only in a plan: a later version that the host's own pin hides, so that it is no update there. */
  passedOver?: string;
  /** Only from `wave plan`, and not saved: a repository still has `from`, so a rollback could fetch it. Unset if unknown. */
  fromOffered?: boolean;
}

const KB = /^KB\d{4,8}$/i;
const CVE = /^CVE-\d{4}-\d{4,}$/i;
const KNOWN_ADVISORY =
  /^((RH[SBE]A|AL[SBE]A|RL[SBE]A|EL[SBE]A|ALAS\d*|USN|DSA|DLA)-\d[\d:.-]*|MS\d\d-\d{3}|ADV\d{6})$/i;
// An advisory that passed for a package would be "not installed", and so met. These differ from package names by a
// capitalised prefix and a number (SUSE-SLE-Module-15-2026-7), or by a vendor's prefix and a year (fedora-2026-c0b6).
const OTHER_ADVISORIES = [
  /^(open)?[A-Z]{3,}\d*-([\w.:]+-)*\d[\w.:]*$/,
  /^(open)?[A-Z]{2}[A-Z\d]+(-[\w.]+)*-20\d\d[-:]\w[\w.:-]*$/,
  /^(FEDORA|ALAS[A-Z\d]*|(open)?SUSE|CE[SBE]A)(-[\w.]+)*-20\d\d[-:]\w[\w.:-]*$/i,
  /^(GHSA(-\w{4}){3}|(LSN|ELA)-\d+-\d+)$/i,
];
// A trailing "-" would make apt remove the package.
const PACKAGE = /^([A-Za-z0-9](?:[\w.+-]*[\w+])?(?::[a-z0-9_-]*[a-z0-9])?)(?:=(\d(?:[\w.+~^:-]*[\w+~^])?))?$/;
const MAX_PATCH_LENGTH = 200;

/** Gives undefined for text that names no patch, which includes all shell syntax and a leading dash. */
export function parsePatch(text: string, commandPatches: readonly string[] = []): Patch | undefined {
  if (text.length > MAX_PATCH_LENGTH) return undefined;
  if (commandPatches.includes(text)) return { kind: 'command', name: text };
  const lower = text.toLowerCase();
  if (lower === 'security' || lower === 'all') return { kind: 'set', name: lower };
  if (KB.test(text)) return { kind: 'kb', name: text.toUpperCase() };
  if (CVE.test(text)) return { kind: 'cve', name: text.toUpperCase() };
  if (KNOWN_ADVISORY.test(text)) return { kind: 'advisory', name: text.toUpperCase() };
  if (OTHER_ADVISORIES.some((form) => form.test(text))) return { kind: 'advisory', name: text };
  const [, name, version] = PACKAGE.exec(text) ?? [];
  if (name === undefined) return undefined;
  return version === undefined ? { kind: 'package', name } : { kind: 'package', name, version };
}

export function patchText(patch: Patch): string {
  return patch.kind === 'package' && patch.version !== undefined ? `${patch.name}=${patch.version}` : patch.name;
}

/** The host says which packages such a patch stands for, and that can change. */
export const isGroupOfUpdates = ({ kind }: Patch): boolean => kind === 'set' || kind === 'advisory' || kind === 'cve';

export const withoutArchitecture = (name: string): string => name.replace(/:.*/, '');

/** As `is_kernel` in linux/awk/database.awk. */
export const isKernelPackage = (name: string): boolean =>
  /^linux-image-|^kernel-(core|default|uek|rt|modules)|(^|-)kernel\d*$/.test(name);

/** No package has a slash in its name, and no command patch. */
const ROLLBACK = /^rollback\/([A-Za-z\d][\w.+-]*)/;

/** A rollback's target for the packages that `wave` changed, or for one of its patches that cannot be undone. */
export const rollbackText = (wave: string, patch?: string): string => `rollback/${wave}${patch ? `/${patch}` : ''}`;

/** Takes a target's text or its key. */
export function parseRollback(text: string): Patch | undefined {
  const name = ROLLBACK.exec(text)?.[1];
  return name === undefined ? undefined : { kind: 'rollback', name };
}
