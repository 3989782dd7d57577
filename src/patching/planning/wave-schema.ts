// A wave file, which is also the input of the `wave` workflow.
import { z } from 'zod';
import { waveExclude } from '../../platform/config/exclude.js';
import { duration, name, oneOrMore, positiveDuration } from '../../platform/files/fields.js';
import { type Amount, LIMITS } from '../rules/wave.js';

function amount(min: number, max: number = LIMITS.hosts) {
  const error = `must be a whole number from ${min} to ${max}, or a share such as "20%"`;
  const share = z.string().regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, error);
  return z
    .union([z.int(error).min(min, error).max(max, error), share], { error })
    .transform((value): Amount => (typeof value === 'number' ? value : { percent: parseFloat(value) }));
}

const NEEDS_ZONE = 'must be a time with seconds and a zone, such as 2027-01-12T22:00:00Z';
/** YAML and `date` put a space for the T, and strftime leaves the colon out of an offset. */
const time = z
  .string(NEEDS_ZONE)
  .regex(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/, NEEDS_ZONE)
  .transform((text) =>
    text
      .replace(/^(.{10}) /, '$1T')
      .replace(' ', '')
      .replace(/([+-]\d\d)(\d\d)$/, '$1:$2'),
  )
  .pipe(z.iso.datetime({ offset: true, error: NEEDS_ZONE }))
  .transform((text) => Date.parse(text));
const reboot = z.enum(['never', 'if-needed', 'after-install']);
const note = z.string().trim().min(1).max(500);
export const ticket = z.union([note, z.int().transform(String)]);
const parallel = amount(1, LIMITS.parallel);

const timing = {
  window: name.optional().describe('A window of the config. It narrows the windows that bind a host.'),
  startAt: time.optional().describe('Claim now, install then.'),
  notAfter: time.optional().describe('Nothing new starts after this.'),
  maxUnreachable: amount(0).optional().describe('Unset, unreachable hosts count as failures.'),
};

const inOrder = ({ startAt, notAfter }: { startAt?: number; notAfter?: number }): boolean =>
  startAt === undefined || notAfter === undefined || startAt < notAfter;
const OUT_OF_ORDER = { path: ['notAfter'], error: 'must be later than startAt' };

const ring = z
  .strictObject({
    hosts: oneOrMore.optional(),
    size: amount(1).optional(),
    soak: duration.optional().describe('How long to wait after the ring, before its health is checked again.'),
    approveBefore: z.boolean().optional(),
    parallel: parallel.optional(),
    maxFailures: amount(0).optional(),
    reboot: reboot.optional(),
    ...timing,
  })
  .refine(inOrder, OUT_OF_ORDER);

const patch = z.union([z.string(), z.strictObject({ patch: z.string(), hosts: oneOrMore.optional() })], {
  error: 'must be a text such as curl or KB5034441, or {patch, hosts}',
});

const mayReboot = (paces: readonly { reboot?: string }[]): boolean =>
  paces.some((it) => (it.reboot ?? 'never') !== 'never');

export const waveSchema = z
  .strictObject({
    name,
    ticket: ticket.optional(),
    hosts: oneOrMore.optional().describe('Ansible patterns, and any name of a machine.'),
    hostsFrom: z.string().min(1).optional().describe('A CSV file or plain list, relative to this file.'),
    collection: z
      .strictObject({ name: note, size: z.int().min(0) })
      .optional()
      .describe('Set from hostsFrom: the last `size` entries of hosts came from the file `name`.'),
    patches: z.array(patch).max(LIMITS.patches, `must hold at most ${LIMITS.patches} patches; split the wave`),
    exclude: waveExclude.optional().describe('Globs, single versions and KBs that this wave leaves out.'),
    reboot: reboot.default('never'),
    restart: z
      .enum(['never', 'services'])
      .default('never')
      .describe('`services` restarts those that run replaced files, unless the host reboots.'),
    rebootTimeout: positiveDuration.prefault('15m'),
    stallAfter: positiveDuration.prefault('1h').describe('A step that takes longer is shown and notified as stalled.'),
    parallel: parallel.prefault(10),
    maxFailures: amount(0).prefault(0).describe('Hosts. Once it is exceeded, no more are started.'),
    lease: positiveDuration.prefault('10m').describe('How long its claims outlive a terminated wave.'),
    onClaimed: z.enum(['follow', 'skip', 'take-over']).default('follow'),
    onExpired: z.enum(['steal', 'leave']).default('steal'),
    onSuperseded: z.enum(['fail', 'newer']).default('fail'),
    override: z
      .strictObject({ windows: z.boolean().default(false), freezes: z.boolean().default(false), reason: note })
      .optional(),
    rings: z.array(ring).max(LIMITS.rings).default([]),
    ...timing,
  })
  .refine(inOrder, OUT_OF_ORDER)
  .refine((wave) => wave.hostsFrom !== undefined || (wave.hosts ?? []).length > 0, {
    path: ['hosts'],
    error: 'is required, unless hostsFrom is given',
  })
  .refine((wave) => wave.patches.length > 0 || wave.restart === 'services' || mayReboot([wave, ...wave.rings]), {
    path: ['patches'],
    error: 'may be empty only if the wave may reboot or restart services; add a patch, or set "reboot: if-needed"',
  })
  .superRefine(({ rings }, context) => {
    const open = rings.slice(0, -1).findIndex((it) => it.hosts === undefined && it.size === undefined);
    const message = 'needs "hosts" or "size"; only the last ring may take the rest';
    if (open >= 0) context.addIssue({ code: 'custom', path: ['rings', open], message });
  });

export type WaveInput = z.input<typeof waveSchema>;
export type WaveSpec = z.output<typeof waveSchema>;
