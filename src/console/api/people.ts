// Who someone is, and what the config lets them do.
import type { Person as Signatory } from '../../patching/rules/signed.js';
import type { Config } from '../../platform/config/schema.js';
import { provenance } from '../../platform/provenance.js';
import { unique } from '../../platform/rules/lists.js';
import type { Right } from '../routes.js';

export interface Person extends Signatory {
  /** The provider that vouches for all this. Unset for whoever holds the secret link. */
  issuer?: string;
}

/** Only the console's own user can read the link, so its holder acts in that user's name. */
export const linkHolder = (): Person => ({ id: 'link', name: `console link of ${provenance({})}`, groups: [] });

export const approvesFor = ({ groups }: Person, { approvals }: Config): string[] =>
  unique(approvals.map(({ group }) => group).filter((group) => groups.includes(group)));

/** By the config as it is now, so an edit takes a right away from those who are signed in too. */
export function rightsOf(person: Person, config: Config): Record<Right, boolean> {
  const oidc = config.console?.oidc;
  if (person.issuer !== oidc?.issuer) return { view: false, operate: false, approve: false };
  if (!oidc) return { view: true, operate: true, approve: false };
  const isIn = (groups: readonly string[]): boolean => groups.some((group) => person.groups.includes(group));
  const operate = isIn(oidc.operators);
  const approve = approvesFor(person, config).length > 0;
  return { view: operate || approve || isIn(oidc.viewers), operate, approve };
}

const GROUPS_WITH: Readonly<Record<Right, string>> = {
  view: 'console.oidc.viewers, console.oidc.operators or approvals',
  operate: 'console.oidc.operators',
  approve: 'approvals',
};

export function whyForbidden(person: Person, config: Config, right: Right): string | undefined {
  if (rightsOf(person, config)[right]) return undefined;
  if (person.issuer !== config.console?.oidc?.issuer) return 'console.oidc has changed. Restart the console.';
  return `${person.name} may not ${right}. That takes a group which the config names under ${GROUPS_WITH[right]}.`;
}
