// The config's `advisories`: where the worker gets the feeds.
import { z } from 'zod';
import { oneOrMore } from '../files/fields.js';

export const isUrl = (source: string): boolean => /^https?:\/\//i.test(source);

const isSource = (text: string): boolean => (isUrl(text) ? URL.canParse(text) : !/^[a-z][a-z\d+]+:\/\//i.test(text));
const NO_SOURCE = 'must be a path, or an http or https URL';

export const configAdvisories = z.strictObject({
  osv: oneOrMore
    .refine((sources) => sources.length > 0 && sources.every(isSource), NO_SOURCE)
    .optional()
    .describe("Folders or archives of OSV records. By default, osv.dev's of Debian and Ubuntu."),
  kev: z.string().min(1).refine(isSource, NO_SOURCE).optional().describe("CISA's list. By default, CISA's own."),
});
