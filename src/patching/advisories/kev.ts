// Reads CISA's catalogue of known exploited vulnerabilities.
import { z } from 'zod';
import { validate } from '../../platform/files/document.js';
import { unique } from '../../platform/rules/lists.js';

const cveID = z
  .string()
  .trim()
  .toUpperCase()
  .regex(/^CVE-\d{4}-\d{4,}$/, 'must be an ID such as CVE-2026-1234');

/** Its `count` is not checked: JSON that is cut short does not parse, and an excerpt may keep the count of the whole. */
const catalogue = z.object({
  dateReleased: z.string().optional(),
  vulnerabilities: z.array(z.object({ cveID })),
});

export function parseKev(json: unknown, place: string): { cves: string[]; released?: number } {
  const { dateReleased = '', vulnerabilities } = validate(catalogue, json, { label: place, type: 'InvalidInput' });
  return { cves: unique(vulnerabilities.map((it) => it.cveID)), released: Date.parse(dateReleased) || undefined };
}
