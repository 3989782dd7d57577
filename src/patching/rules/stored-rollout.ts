// A wave's state as histories hold it: in the results of planning, and in the input of a run that continues another.
// Running waves have these forms stored, so their keys and letters never change. Nothing else reads or writes them.
import { betweenVisits, isSkipAsked, type TargetState, workLeft } from './host-progress.js';
import { decodeReboot, encodeReboot, type RebootRecord } from './reboot.js';
import type { OpenRequest, Rollout, WaveHost } from './rollout.js';
import type { VisitRequest } from './visit.js';

/** A target is one letter, so that 100,000 of them fit a payload. */
const LETTERS: Readonly<Record<TargetState, string>> = {
  unclaimed: 'p',
  owned: 'o',
  followed: 'f',
  'out-of-scope': '-',
  installed: 'I',
  'already-installed': 'A',
  'installed-by-other': 'O',
  skipped: 'S',
  'not-applicable': 'N',
  deferred: 'D',
  failed: 'F',
  unsupported: 'X',
  unreachable: 'U',
  'not-started': 'Z',
};
const STATES = new Map(Object.entries(LETTERS).map(([state, letter]) => [letter, state as TargetState]));

export interface StoredHost extends RebootRecord {
  key: string;
  ring: number;
  page: number;
  marks: string;
  healthy?: boolean;
  drained?: boolean;
  unreachable?: boolean;
  brokenInstall?: true;
  partlyPatched?: true;
  cutShort?: WaveHost['cutShort'];
  keptBack?: WaveHost['keptBack'];
  guards?: string[];
  revisit?: boolean;
  unfinished?: boolean;
  unresolved?: boolean;
  skip?: boolean;
  carried?: boolean;
  visits: number;
  stale?: boolean;
  follows?: number[];
  followedBy?: number[];
}

/** A flag that is off and a list that is empty are left out. */
export function encodeHost(host: WaveHost): StoredHost {
  const { revisit, follows, claimsChanged } = workLeft(host.progress);
  return {
    key: host.key,
    ring: host.ring,
    page: host.planPage,
    marks: host.progress.targets.map((target) => LETTERS[target]).join(''),
    ...encodeReboot(host.reboot),
    ...host.health,
    brokenInstall: host.brokenInstall,
    partlyPatched: host.partlyPatched,
    cutShort: host.cutShort,
    keptBack: host.keptBack,
    guards: host.guards,
    revisit: revisit || undefined,
    unfinished: host.origin === 'unfinished' || undefined,
    unresolved: host.unresolved || undefined,
    skip: isSkipAsked(host.progress) || undefined,
    carried: host.origin === 'carried' || undefined,
    visits: host.requests,
    stale: claimsChanged || undefined,
    follows: follows.length > 0 ? [...follows] : undefined,
    followedBy: host.followedBy.length > 0 ? host.followedBy : undefined,
  };
}

function originOf({ carried, unfinished }: StoredHost): WaveHost['origin'] {
  if (carried) return 'carried';
  return unfinished ? 'unfinished' : 'fresh';
}

export function decodeHost(stored: StoredHost, hasOpenRequest = false): WaveHost {
  const { revisit = false, follows = [], stale = false, skip = false } = stored;
  const targets = [...stored.marks].map((letter) => STATES.get(letter) as TargetState);
  const work = { revisit, follows, claimsChanged: stale };
  return {
    key: stored.key,
    ring: stored.ring,
    planPage: stored.page,
    origin: originOf(stored),
    unresolved: stored.unresolved === true,
    progress: hasOpenRequest
      ? { stage: 'visiting', targets, work, skipAsked: skip }
      : betweenVisits(targets, work, skip),
    reboot: decodeReboot(stored),
    health: { healthy: stored.healthy, drained: stored.drained, unreachable: stored.unreachable },
    brokenInstall: stored.brokenInstall,
    partlyPatched: stored.partlyPatched,
    cutShort: stored.cutShort,
    keptBack: stored.keptBack && { ...stored.keptBack },
    guards: stored.guards,
    requests: stored.visits,
    followedBy: [...(stored.followedBy ?? [])],
  };
}

// Hosts and requests are much alike, so what they share is stored once: a host's shape, and a request's briefing.
type Shape = Omit<StoredHost, 'key'>;
type Briefing = Pick<VisitRequest, 'terms' | 'planPages'>;

interface StoredRequest extends Omit<OpenRequest, 'request'> {
  request: Omit<VisitRequest, keyof Briefing | 'patches'>;
  briefing: number;
  /** For each of the wave's patches, 1 if the request names it. */
  named: string;
}

export interface StoredRollout extends Omit<Rollout, 'hosts' | 'openRequests'> {
  keys: string[];
  shapes: Shape[];
  shapeOf: number[];
  /** The open requests. */
  inHand?: StoredRequest[];
  briefings?: Briefing[];
  /** More open requests, stored whole. It is read for the oldest histories, and written empty. */
  visits: Record<string, OpenRequest>;
}

/** Keeps each distinct value once. */
class Distinct<T> {
  readonly values: T[] = [];
  private readonly places = new Map<string, number>();

  placeOf(value: T): number {
    const text = JSON.stringify(value);
    const place = this.places.get(text) ?? this.values.push(value) - 1;
    this.places.set(text, place);
    return place;
  }
}

export function encodeRollout({ hosts, openRequests, ...rest }: Rollout): StoredRollout {
  const shapes = new Distinct<Shape>();
  const shapeOf = hosts.map(encodeHost).map(({ key: _key, ...shape }) => shapes.placeOf(shape));
  const briefings = new Distinct<Briefing>();
  const inHand = [...openRequests.values()].map((open): StoredRequest => {
    const { terms, planPages, patches, ...request } = open.request;
    const names = new Set(patches);
    const named = rest.rules.patches.map((patch) => (names.has(patch) ? '1' : '0')).join('');
    return { ...open, request, briefing: briefings.placeOf({ terms, planPages }), named };
  });
  const keys = hosts.map(({ key }) => key);
  return { ...rest, visits: {}, keys, shapes: shapes.values, shapeOf, inHand, briefings: briefings.values };
}

export function decodeRollout(stored: StoredRollout): Rollout {
  const { keys, shapes, shapeOf, visits, inHand = [], briefings = [], ...rest } = stored;
  const openRequests = new Map(Object.entries(visits));
  for (const { request, briefing, named, ...open } of inHand) {
    const patches = rest.rules.patches.filter((_, place) => named[place] === '1');
    openRequests.set(request.host, { ...open, request: { ...request, ...(briefings[briefing] as Briefing), patches } });
  }
  const hosts = keys.map((key, place) => {
    const shape = shapes[shapeOf[place] as number] as Shape;
    // With the spread first, V8 takes ten times as long for each of up to 10,000 hosts.
    return decodeHost({ key, ...shape }, openRequests.has(key));
  });
  return { ...rest, hosts, openRequests };
}
