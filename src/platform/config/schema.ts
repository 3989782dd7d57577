// wavelock.yaml. Durations come out as milliseconds.
import { z } from 'zod';
import { cronFault } from '../calendar/cron.js';
import { duration, name, oneOrMore, positiveDuration } from '../files/fields.js';
import { NOTIFY_EVENTS } from '../rules/notice.js';
import { isSafeUser } from '../rules/ssh-names.js';
import { configAdvisories } from './advisories.js';
import { configApprovals, configConsole } from './console.js';
import { configExclude } from './exclude.js';

const command = z.string().min(1);
const path = z.string().min(1);
const port = z.int().min(1).max(65535);
const date = z.iso.date('must be a date such as 2026-12-20');

const ZONE_PREFIX = /^\s*(CRON_)?TZ=/;
const cronRefusingZone = (reason: string) =>
  z.string().superRefine((text, context) => {
    const fault = ZONE_PREFIX.test(text) ? reason : cronFault(text);
    if (fault) context.addIssue(fault);
  });
const cron = cronRefusingZone('must not name a zone. Put that in "timezone"');
const UTC_ONLY =
  'must be UTC: a deploy schedule in local time is skipped or run twice when the clocks change (daylight saving). ' +
  'Remove the zone and write the cron in UTC';

function isTimezone(zone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone: zone }));
  } catch {
    return false;
  }
}
const timezone = z.string().refine(isTimezone, 'must be an IANA zone such as Europe/Berlin').default('UTC');

/** A section that may be missing, or present with every line commented out. */
const section = <Schema extends z.ZodType>(schema: Schema, empty: object) =>
  z.preprocess((value) => value ?? empty, schema);
const table = <Schema extends z.ZodType>(row: Schema) => section(z.record(name, row), {});
const list = <Schema extends z.ZodType>(row: Schema) => section(z.array(row), []);

const commandPatch = z.strictObject({
  check: command.describe('Exits 0 if the patch is there.'),
  install: command,
  reboot: z.boolean().default(false),
  timeout: positiveDuration.prefault('2h'),
});

const limit = z.strictObject({
  hosts: oneOrMore,
  maxDown: z.int().min(1),
  minUp: z.int().min(1).optional().describe('A member goes down only if this many others are up and healthy.'),
  last: z
    .union([oneOrMore, z.strictObject({ check: command })], {
      error: 'must be a pattern, or { check: COMMAND } with a command that exits 0 on the member that goes last',
    })
    .optional(),
});

const window = z.strictObject({ cron, duration: positiveDuration, timezone, hosts: oneOrMore.optional() });

const freeze = z
  .strictObject({ from: date, to: date, timezone, hosts: oneOrMore.optional(), reason: z.string().optional() })
  .refine(({ from, to }) => from <= to, { path: ['to'], error: 'must not be before "from"' });

const hook = z.strictObject({
  hosts: oneOrMore.prefault('all'),
  on: z.enum(['worker', 'host']).default('worker'),
  before: command.optional(),
  health: command.optional(),
  after: command.optional(),
  timeout: positiveDuration.prefault('10m'),
});

const urlEnv = z.string().regex(/^[A-Za-z_]\w*$/, 'must name an environment variable that holds the URL');

const database = z
  .strictObject({
    urlEnv: urlEnv.optional().describe('The variable that holds a PostgreSQL URL.'),
    file: path.optional().describe('An SQLite file.'),
    adoptFrom: z.string().min(1).optional().describe('The site that has owned it, as the refusal names it.'),
  })
  .refine((it) => !it.urlEnv !== !it.file, 'needs exactly one of "urlEnv" and "file"');

const notify = z.strictObject({
  urlEnv,
  events: z.array(z.enum(NOTIFY_EVENTS)).default(['failed', 'approval', 'duplicate']),
});

const MAX_OFFSET_MS = 90 * 86_400_000;
const offset = duration.refine((ms) => ms % 60_000 === 0 && ms <= MAX_OFFSET_MS, 'must be whole minutes, at most 90d');
const schedule = z.strictObject({ wave: path, cron, offset: offset.prefault('0s'), timezone });

const deploy = z
  .strictObject({
    cron: cronRefusingZone(UTC_ONLY).optional(),
    timezone: z.enum(['UTC', 'Etc/UTC'], UTC_ONLY).optional(),
    dir: path.default('.'),
    prepare: command.optional(),
    version: command.optional(),
    wrangler: section(z.strictObject({ env: z.string().min(1).optional() }), {}).optional(),
    command: z.strictObject({ live: command, deploy: command }).optional(),
    smokeTest: command.optional(),
    onSmokeFailure: z.enum(['keep', 'rollback']).default('keep'),
    whenBusy: z.enum(['wait', 'exit']).default('wait'),
    timeout: positiveDuration.prefault('30m'),
    scan: oneOrMore.optional(),
    ignoreTriggers: z.record(z.string(), z.string()).default({}),
  })
  .refine((it) => !it.wrangler !== !it.command, 'needs exactly one of "wrangler" and "command"')
  .refine((it) => it.onSmokeFailure === 'keep' || it.smokeTest, 'needs a "smokeTest" for "onSmokeFailure: rollback"');

const keys = z.strictObject({
  inventory: section(oneOrMore, []),
  waves: path.optional().describe('A folder. Its wave files can be started by name.'),
  domains: section(oneOrMore, []),
  aliases: section(z.record(z.string(), oneOrMore), {}),
  ssh: section(
    z.strictObject({
      config: path.optional(),
      user: z.string().refine(isSafeUser, 'must be a user name').optional(),
      maxConnecting: z.int().min(1).default(8),
    }),
    {},
  ),
  temporal: z
    .strictObject({
      address: z.string().optional(),
      namespace: z.string().optional(),
      profile: z.string().optional(),
      ui: z
        .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
        .optional()
        .describe("Where people open this cluster's UI, for links."),
    })
    .optional(),
  embedded: section(z.strictObject({ port: port.default(7233), uiPort: port.default(8233) }), {}),
  metrics: z
    .strictObject({
      listen: z.string().regex(/^(\d+(\.\d+){3}|\[[\da-f:]+\]):\d+$/i, 'must be an IP address and port'),
    })
    .optional(),
  database: database.optional(),
  scan: section(
    z.strictObject({
      cron: cron.optional().describe('When to scan every host.'),
      timezone,
      staleAfter: positiveDuration.prefault('3d').describe('A host that was not scanned in this time is unknown.'),
    }),
    {},
  ),
  taskQueue: name.default('wavelock'),
  advisories: section(configAdvisories, {}).optional(),
  commandPatches: table(commandPatch),
  securitySources: list(z.string().regex(/^\S+( \S+)?$/, 'must be a suite, a URL, or a URL and a suite')),
  exclude: section(configExclude, []),
  limits: table(limit),
  neverRestart: list(
    z.string().regex(/^[\w*?:.@\\-]+$/, 'must be the name of a systemd service, in which * and ? are wildcards'),
  ),
  windows: table(window),
  freezes: list(freeze),
  allowOverride: z.boolean().default(false),
  hooks: list(hook),
  overlaps: list(z.strictObject({ collections: z.array(z.string()).min(2), reason: z.string().optional() })),
  notify: list(notify),
  schedules: table(schedule),
  deploys: table(deploy),
  console: section(configConsole, {}).optional(),
  approvals: section(configApprovals, []),
});

export const configSchema = keys.refine((it) => it.approvals.length === 0 || it.console?.oidc !== undefined, {
  path: ['approvals'],
  error: 'needs "console.oidc", since only a sign-in proves who approves',
});

/** With every path made absolute. */
export type Config = z.output<typeof configSchema> & {
  /** Where the file is, or would be if there is none. */
  file: string;
  dir: string;
};
