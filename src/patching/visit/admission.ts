// Who may take part in a visit. Time has passed since a wave asked, so its wish, its calendar and its claims are all
// checked again.
import type { Reloading } from '../../platform/files/reloading.js';
import { isoTime } from '../../platform/rules/duration.js';
import { releaseTargets } from '../claims/batches.js';
import { Claimer, type ClaimerNeeds } from '../claims/claimer.js';
import { otherSiteText } from '../rules/other-site.js';
import {
  type Admission,
  CALENDAR_CLOSED,
  emptyUpdate,
  type HostUpdate,
  type OwnClaims,
  type VisitRequest,
} from '../rules/visit.js';
import type { Site } from '../site.js';

/** A request older than this has waited somewhere, and its wave may have changed its mind meanwhile. */
const FRESH_MS = 5000;

export interface AdmissionNeeds extends ClaimerNeeds {
  site: Reloading<Site>;
  isStillWanted(this: void, request: VisitRequest): Promise<boolean>;
}

/** Our machine is not the one that it means, so its targets end here. */
async function refuseOtherSite(needs: AdmissionNeeds, request: VisitRequest): Promise<HostUpdate> {
  await releaseTargets(needs, request.terms, [request]);
  const detail = otherSiteText(`The visit to ${request.host}`, needs.taskQueue);
  const update = emptyUpdate(request.host, isoTime(Date.now()));
  const targets = request.patches.map((patch) => ({ patch, outcome: 'failed', detail }) as const);
  return { ...update, record: { ...update.record, targets, detail, unreachable: true }, revisit: false };
}

async function admitOne(
  needs: AdmissionNeeds,
  request: VisitRequest,
  waited: boolean,
  claimsInVisit: readonly string[],
): Promise<Admission> {
  const { host, terms: policy, take } = request;
  if ((request.taskQueue ?? needs.taskQueue) !== needs.taskQueue) {
    return { admitted: false, news: await refuseOtherSite(needs, request), claims: {}, unresolved: false };
  }
  const mayBeOutdated = waited || request.repeat === true || Date.now() - request.sentAt > FRESH_MS;
  const isWanted = !mayBeOutdated || (await needs.isStillWanted(request));
  const nothing = { news: emptyUpdate(host, isoTime(Date.now())), claims: {}, unresolved: false };
  if (!isWanted) return { ...nothing, admitted: false };
  // A wave asks for no such visit, unless the rule has come into the config since it last looked.
  const isApproved = (group: string): boolean => policy.approvedFor?.includes(group) === true;
  if (!needs.site.current().guardsOf(host).every(isApproved)) {
    return { ...nothing, admitted: false, news: { ...nothing.news, unapproved: true } };
  }
  // Looking at a host's health changes nothing, so it needs no window.
  if (request.kind === 'check') return { ...nothing, admitted: true };
  if (!needs.site.current().isOpenFor(host, policy, Date.now())) {
    return { ...nothing, admitted: false, news: { ...nothing.news, [CALENDAR_CLOSED]: true } };
  }

  const claimer = new Claimer(needs, { policy, occasion: 'at-turn', take, claimsInVisit });
  const { update, claims } = await claimer.claimOrFollow(request);
  const own = await needs.pages.planned({ ...request, patches: update.own });
  // A request without patches is for a reboot, or to finish an earlier visit.
  const admitted = update.own.length > 0 || request.patches.length === 0;
  return { admitted, news: update, claims, unresolved: own.some(({ unresolved }) => unresolved) };
}

/** `present` are the claims of those who take part already. */
export async function admit(
  needs: AdmissionNeeds,
  requests: readonly VisitRequest[],
  waited: boolean,
  present: readonly OwnClaims[],
): Promise<Admission[]> {
  const admissions: Admission[] = [];
  // In turn: one may take a claim from those behind it, but not from a wave that has been let in.
  for (const request of requests) {
    const inVisit = [...present, ...admissions.map(({ claims }) => claims)];
    const runIds = inVisit.flatMap((claims) => Object.values(claims)).map(({ runId }) => runId);
    admissions.push(await admitOne(needs, request, waited, runIds));
  }
  return admissions;
}
