// What each route takes. The client checks what the values mean.
import { z } from 'zod';
import { name } from '../../platform/files/fields.js';
import { type Input, MAX_REASON_LENGTH, type RouteName } from '../routes.js';
import { EXPOSURE_FILTERS, HOST_FILTERS } from './hosts.js';
import { WAVE_FILTERS, WAVE_HOST_FILTERS } from './wave-views.js';

const MAX_PAGE_SIZE = 200;
const MAX_DAYS = 3650;

const line = (most: number) =>
  z
    .string()
    .trim()
    .regex(new RegExp(`^\\P{Cc}{1,${most}}$`, 'u'), `must be one line of 1 to ${most} characters`);
/** A form sends an empty text for a field that was left alone. */
const optional = (schema: z.ZodType<string>) =>
  z.preprocess((value) => (typeof value === 'string' && value.trim() === '' ? undefined : value), schema.optional());
const count = (most: number) => z.coerce.number().int().min(1).max(most).optional();

const nothing = z.strictObject({});
const paged = nothing.extend({ page: count(Number.MAX_SAFE_INTEGER), size: count(MAX_PAGE_SIZE) });
const searched = paged.extend({ q: optional(line(200)) });
const filtered = <Filter extends string>(filters: Readonly<Record<Filter, unknown>>) =>
  searched.extend({ show: z.enum(Object.keys(filters) as Filter[]).optional() });
const days = count(MAX_DAYS);
const ring = count(Number.MAX_SAFE_INTEGER);
const pattern = optional(line(4000));
const attempt = line(100);
const version = optional(line(100));

const once = nothing.extend({ requestId: line(100) });
const reasoned = once.extend({ reason: line(MAX_REASON_LENGTH) });
const approval = once.extend({ reason: optional(line(MAX_REASON_LENGTH)) });

export const INPUTS: { readonly [Name in RouteName]: z.ZodType<Input<Name>> } = {
  session: nothing,
  signOut: once,
  status: nothing,
  now: nothing,
  waves: filtered(WAVE_FILTERS).extend({ days }),
  wave: nothing,
  waveHosts: filtered(WAVE_HOST_FILTERS).extend({ ring }),
  waveDetails: nothing,
  review: nothing.extend({ ring }),
  approveGate: approval.extend({ ring: z.int().min(1), attempt }),
  approvePlan: approval.extend({ chain: line(100), digest: line(100) }),
  pauseWave: reasoned,
  resumeWave: reasoned,
  abortWave: reasoned.extend({ now: z.boolean().optional() }),
  skipHost: reasoned.extend({ host: line(300) }),
  retryWave: reasoned.extend({ hosts: pattern, attempt }),
  waveFiles: nothing,
  planWave: once.extend({ file: line(1000), name: optional(name), ticket: optional(line(200)) }),
  planRollback: reasoned.extend({ hosts: pattern }),
  plan: nothing,
  planHosts: searched.extend({ ring }),
  startPlan: once,
  hosts: filtered(HOST_FILTERS).extend({ pattern }),
  host: nothing,
  hostUpdates: searched,
  hostHistory: paged.extend({ days }),
  exposed: filtered(EXPOSURE_FILTERS),
  deploys: nothing,
  deploy: nothing,
  deployLive: nothing,
  deployRuns: paged.extend({ days }),
  deployLog: nothing,
  runDeploy: once.extend({ version }),
  rollBackDeploy: reasoned.extend({ version }),
  pauseDeploys: reasoned,
  resumeDeploys: reasoned,
};
