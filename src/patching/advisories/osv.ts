// Reads one record in the OSV format: https://ossf.github.io/osv-schema/
import { z } from 'zod';
import { type Severity, severityNamed, worstOf } from '../../hosts/rules/scan.js';
import { validate } from '../../platform/files/document.js';
import { groupBy, unique } from '../../platform/rules/lists.js';
import { severityOfVector } from './cvss.js';
import { type Affected, type FeedRecord, isAdvisoryId, ownCveOf } from './record.js';
import { compareDeb, isDebVersion, type Span } from './versions.js';

const list = <Schema extends z.ZodType>(item: Schema) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const ratings = list(z.object({ type: z.string(), score: z.string() }));
const event = z.object({ introduced: z.string().optional(), fixed: z.string().optional() });

const affectedSchema = z.object({
  package: z.object({ ecosystem: z.string(), name: z.string() }).optional(),
  ranges: list(z.object({ type: z.string(), events: list(event) })),
  ecosystem_specific: z.object({ urgency: z.string().optional(), ubuntu_priority: z.string().optional() }).nullish(),
  database_specific: z
    .object({ cves_map: z.object({ cves: list(z.object({ id: z.string(), severity: ratings })) }).optional() })
    .nullish(),
});

const recordSchema = z.object({
  modified: z.string().refine((text) => /^\d{4}-/.test(text) && Date.parse(text) > 0, 'must be a time in RFC 3339'),
  withdrawn: z.string().nullish(),
  upstream: list(z.string()),
  aliases: list(z.string()),
  related: list(z.string()),
  severity: ratings,
  affected: list(affectedSchema),
});

/** FIPS, real-time and vendors' builds have longer names, and versions of their own. */
const ECOSYSTEM = /^(Debian|Ubuntu)(:Pro)?:([\d.]+)(?::LTS)?$/;
const SOURCE_NAME = /^[a-z\d]([a-z\d+.-]*[a-z\d+-])?$/;

const cvesAmong = (ids: readonly string[]): string[] =>
  unique(ids.flatMap((id) => /^(?:DEBIAN-|UBUNTU-)?(CVE-\d{4}-\d{4,})$/.exec(id)?.[1] ?? []));

/** The vendor's own rating knows how it builds the package, and a CVSS vector does not. */
function severityOf(given: z.output<typeof ratings>): Severity | undefined {
  const own = severityNamed(given.find(({ type }) => type === 'Ubuntu')?.score);
  return own ?? worstOf(given.filter(({ type }) => type.startsWith('CVSS')).map((it) => severityOfVector(it.score)));
}

/** Events need not be in order. A range that nothing readable closes stays open, so that it clears no host. */
function spansIn(events: readonly z.output<typeof event>[]): Span[] {
  const fixes = events.flatMap(({ fixed }) => (fixed !== undefined && isDebVersion(fixed) ? [fixed] : []));
  const starts = events.flatMap(({ introduced: it }) => (it === undefined ? [] : [isDebVersion(it) ? it : '0']));
  fixes.sort(compareDeb);
  return (starts.length > 0 ? starts : ['0']).map((start) => {
    const fixed = fixes.find((it) => start === '0' || compareDeb(it, start) > 0);
    return fixed === undefined ? [start] : [start, fixed];
  });
}

/** `versions` is not read: Debian's hold those of other releases too. */
function affectedFrom(entry: z.output<typeof affectedSchema>, severity: Severity | undefined): Affected[] {
  const [, system, pro, release] = ECOSYSTEM.exec(entry.package?.ecosystem ?? '') ?? [];
  if (!system || !entry.package || !SOURCE_NAME.test(entry.package.name)) return [];
  const ranges = entry.ranges.filter(({ type }) => type === 'ECOSYSTEM');
  const { urgency, ubuntu_priority: priority } = entry.ecosystem_specific ?? {};
  const mapped = entry.database_specific?.cves_map?.cves ?? [];
  return [
    {
      os: `${system.toLowerCase()} ${release}`,
      source: entry.package.name,
      spans: ranges.length > 0 ? ranges.flatMap(({ events }) => spansIn(events)) : [['0']],
      ...(pro && { pro: true }),
      severity: severityNamed(urgency ?? priority) ?? worstOf(mapped.map((it) => severityOf(it.severity))) ?? severity,
      ...(mapped.length > 0 && { cves: cvesAmong(mapped.map(({ id }) => id)) }),
    },
  ];
}

/** One odd record must not keep a whole feed out, and must clear no host. */
function isGarbled({ package: named, ranges }: z.output<typeof affectedSchema>): boolean {
  if (!named || !/^(Debian|Ubuntu)(:[\w.-]*\w)+$/.test(named.ecosystem)) return true;
  const isOdd = ({ type, events }: (typeof ranges)[number]): boolean =>
    type === 'ECOSYSTEM'
      ? events.some(({ introduced = '0', fixed = '0' }) => !isDebVersion(introduced) || !isDebVersion(fixed))
      : type !== 'GIT' && type !== 'SEMVER';
  return ECOSYSTEM.test(named.ecosystem) && (!SOURCE_NAME.test(named.name) || ranges.some(isOdd));
}

const hasFix = ({ spans }: Affected): boolean => spans.every(([, fixed]) => fixed !== undefined);

/** A plain host has Pro's CVEs too. Where both are listed, a free fix counts before Pro's, and Pro's before none. */
function oneOfPlainAndPro(entries: Affected[]): Affected[] {
  const plain = entries.filter(({ pro }) => !pro);
  const pro = entries.filter((it) => it.pro);
  return plain.length === 0 || (pro.length > 0 && pro.every(hasFix) && !plain.every(hasFix)) ? pro : plain;
}

/** Gives undefined for JSON that is no CVE or advisory of Debian or Ubuntu. Throws for one that is malformed. */
export function parseOsv(json: unknown, place: string): FeedRecord | undefined {
  const id = (json as { id?: unknown } | null)?.id;
  if (typeof id !== 'string') return undefined;
  const own = ownCveOf(id);
  if (own === undefined && !isAdvisoryId(id)) return undefined;
  const record = validate(recordSchema, json, { label: place, type: 'InvalidInput' });
  const modified = Date.parse(record.modified);
  const named = cvesAmong([...record.upstream, ...record.aliases]);
  const cves = own ? [own] : named.length > 0 ? named : cvesAmong(record.related);
  if (record.withdrawn) return { id, modified, withdrawn: true, cves, affected: [] };
  const severity = severityOf(record.severity);
  const entries = record.affected.flatMap((entry) => affectedFrom(entry, severity));
  const affected = [...groupBy(entries, ({ os, source }) => `${os} ${source}`).values()].flatMap(oneOfPlainAndPro);
  return { id, modified, cves, affected, ...(record.affected.some(isGarbled) && { garbled: true }) };
}
