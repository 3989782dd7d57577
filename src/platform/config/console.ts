// The keys `console` and `approvals` of wavelock.yaml.
import { z } from 'zod';
import { oneOrMore } from '../files/fields.js';

const MAX_APPROVAL_RULES = 30;

const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must name an environment variable that holds the secret');
const group = z.string().regex(/^\P{Cc}{1,200}$/u, "must be a group's name, as the provider gives it");
const groups = z.union([group.transform((one) => [one]), z.array(group)], { error: 'must be a list of groups' });

const webAddress = z.string().refine((text) => {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search && !url.hash;
}, 'must be an http or https URL, without a user or a query');

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(host);

const listen = z.string().refine((text) => {
  const port = /^(?:\d+(?:\.\d+){3}|\[[\da-f:]+\]):(\d+)$/i.exec(text)?.[1];
  return Number(port) >= 1 && URL.canParse(`http://${text}`);
}, 'must be an IP address and port, such as 127.0.0.1:8234');

const oidc = z.strictObject({
  issuer: webAddress.refine((text) => {
    const url = URL.parse(text);
    return url?.protocol !== 'http:' || isLoopback(url.hostname);
  }, 'must use https, since its answers say who may approve'),
  clientId: z.string().min(1),
  clientSecretEnv: variable.optional(),
  viewers: groups.default([]).describe('The groups that may read.'),
  operators: groups.default([]).describe('The groups that may also start and steer work.'),
});

export const configConsole = z.strictObject({
  listen: listen.default('127.0.0.1:8234'),
  url: webAddress
    .refine((text) => (URL.parse(text)?.pathname ?? '/') === '/', 'must have no path')
    .transform((text) => new URL(text).origin)
    .optional()
    .describe("For links, and the sign-in's redirect."),
  oidc: oidc.optional(),
  secretEnv: variable.optional().describe('It signs sessions and approvals. Without it, a file in .wavelock/ does.'),
});

export type ConsoleConfig = z.output<typeof configConsole>;

export const configApprovals = z
  .array(z.strictObject({ hosts: oneOrMore.refine((list) => list.length > 0, 'must name hosts'), group }))
  .max(MAX_APPROVAL_RULES, `must hold at most ${MAX_APPROVAL_RULES} rules`);
