// The console's routes. The server and the pages both import this table, so it imports nothing but types.
import type * as Doc from './documents.js';

export const API = '/api/v1';

/** Everyone who may sign in may `view`. `approve` is for the members of a group under `approvals`. */
export type Right = 'view' | 'operate' | 'approve';

/** The names after the colons in a path. */
type ParamsOf<Path extends string> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamsOf<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

export interface Route<Path extends string = string, Input = never, Answer = unknown> {
  method: 'GET' | 'POST';
  path: Path;
  /** With null, a session is enough. */
  right: Right | null;
  /** Never set: it only carries the types. The input is the query of a GET, and the JSON body of a POST. */
  types?: (input: Input) => Answer;
}

/**
 * Every POST has one. Make it when the form is shown: requests with the same ID are one request, and get the same
 * answer. One that was refused may be sent again under its ID.
 */
export interface Once {
  requestId: string;
}

/** It goes on record, so it is one line of 1 to 300 characters. */
export interface Reasoned {
  reason: string;
}

/** The `attempt` of the review or the wave that was shown. It is refused if the name has been started again since. */
export interface AsShown {
  attempt: string;
}

export const MAX_REASON_LENGTH = 300;

export interface Paging {
  /** From 1. One past the end gives the last. */
  page?: number;
  /** 50 unless it is given, and at most 200. */
  size?: number;
}

/** `q` is looked for in names, in any case. `show` is one of the answer's `counts`. */
export interface Search<Filter extends string> extends Paging {
  q?: string;
  show?: Filter;
}

const get =
  <Answer, Query = object>() =>
  <Path extends string>(path: Path): Route<Path, Query, Answer> => ({ method: 'GET', path, right: 'view' });

const post =
  <Answer, Body = object>(right: Right | null = 'operate') =>
  <Path extends string>(path: Path): Route<Path, Body & Once, Answer> => ({ method: 'POST', path, right });

export const ROUTES = {
  session: get<Doc.Session>()('/session'),
  /** Afterwards, go to `/auth/signed-out`. */
  signOut: post<Doc.Done>(null)('/session/end'),
  /** Answers 200 also when Temporal or the worker is down, or the config is broken. */
  status: get<Doc.Status>()('/status'),

  /** The waves' part of Now. Its figures for hosts are the `counts` of `hosts`, and `deploys` has the rest. */
  now: get<Doc.Now>()('/now'),

  /** `q` also finds tickets and requesters. `days` is how far back it looks: 90 unless it is given. */
  waves: get<Doc.WaveList, Search<Doc.WaveFilter> & { days?: number }>()('/waves'),
  /** Quick at any size. */
  wave: get<Doc.Wave>()('/waves/:name'),
  /** In the order of the rollout. */
  waveHosts: get<Doc.WaveHostList, Search<Doc.WaveHostFilter> & { ring?: number }>()('/waves/:name/hosts'),
  waveDetails: get<Doc.WaveDetails>()('/waves/:name/details'),
  /** What an approver reads: for the gate of `ring`, or without that for the whole frozen plan. */
  review: get<Doc.Review, { ring?: number }>()('/waves/:name/review'),
  approveGate: post<Doc.Done, Partial<Reasoned> & AsShown & { ring: number }>()('/waves/:name/approve'),
  /** Four eyes. `chain` and `digest` are those of the review that was shown. */
  approvePlan: post<Doc.Done, Partial<Reasoned> & { chain: string; digest: string }>('approve')(
    '/waves/:name/approve-plan',
  ),
  pauseWave: post<Doc.Done, Reasoned>()('/waves/:name/pause'),
  resumeWave: post<Doc.Done, Reasoned>()('/waves/:name/resume'),
  /** With `now`, it does not wait for the hosts that have started. */
  abortWave: post<Doc.Done, Reasoned & { now?: boolean }>()('/waves/:name/abort'),
  skipHost: post<Doc.Done, Reasoned & { host: string }>()('/waves/:name/skip'),
  /** `hosts` is a pattern. It answers once they are claimed. */
  retryWave: post<Doc.Done, Reasoned & AsShown & { hosts?: string }>()('/waves/:name/retry'),

  /** The config's `waves` folder. */
  waveFiles: get<Doc.WaveFileList>()('/files'),
  /** Both answer at once. Ask for `plan` until it is no longer `planning`. */
  planWave: post<{ id: string }, { file: string; name?: string; ticket?: string }>()('/plans'),
  planRollback: post<{ id: string }, Reasoned & { hosts?: string }>()('/waves/:name/rollback'),
  /** `NotFound` after an hour, or a restart of the console. */
  plan: get<Doc.Plan>()('/plans/:id'),
  planHosts: get<Doc.Page<Doc.PlanHostRow>, Paging & { q?: string; ring?: number }>()('/plans/:id/hosts'),
  /** Runs exactly that plan, and answers once it is claimed. A plan starts only once. */
  startPlan: post<{ wave: string }>()('/plans/:id/start'),

  /** What matters most comes first. `q` also finds a system, and `pattern` is one of the inventory, such as a group. */
  hosts: get<Doc.HostList, Search<Doc.HostFilter> & { pattern?: string }>()('/hosts'),
  host: get<Doc.Host>()('/hosts/:host'),
  /** `q` finds packages, advisories and CVEs. */
  hostUpdates: get<Doc.Page<Doc.HostUpdate>, Paging & { q?: string }>()('/hosts/:host/updates'),
  /** Newest first, for a year unless `days` is given. */
  hostHistory: get<Doc.HostEventList, Paging & { days?: number }>()('/hosts/:host/history'),
  /** A CVE or an advisory. */
  exposed: get<Doc.ExposedList, Search<Doc.ExposureState>>()('/exposed/:id'),

  deploys: get<{ services: Doc.Service[] }>()('/deploys'),
  deploy: get<Doc.Service>()('/deploys/:service'),
  /** Has the worker ask the platform, which may take seconds. */
  deployLive: get<Doc.LiveVersion>()('/deploys/:service/live'),
  /** Newest first: the latest 200, or with `days` all of that time from the records. */
  deployRuns: get<Doc.Page<Doc.DeployRun>, Paging & { days?: number }>()('/deploys/:service/runs'),
  /** Also while it runs. */
  deployLog: get<Doc.DeployLog>()('/deploys/:service/runs/:request/log'),
  /** Both answer once the queue has the request, with its ID there. `deployLog` then has its outcome. */
  runDeploy: post<{ request: string }, { version?: string }>()('/deploys/:service/run'),
  rollBackDeploy: post<{ request: string }, Reasoned & { version?: string }>()('/deploys/:service/rollback'),
  pauseDeploys: post<Doc.Done, Reasoned>()('/deploys/:service/pause'),
  resumeDeploys: post<Doc.Done, Reasoned>()('/deploys/:service/resume'),
} satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;
type Types<Name extends RouteName> = NonNullable<(typeof ROUTES)[Name]['types']>;
export type Params<Name extends RouteName> = Record<ParamsOf<(typeof ROUTES)[Name]['path']>, string>;
export type Input<Name extends RouteName> = Parameters<Types<Name>>[0];
export type Answer<Name extends RouteName> = ReturnType<Types<Name>>;

/** The HTML report and the plan for a change board, as the CLI writes them. They are links, and need `view`. */
export const PAGES = {
  report: '/waves/:name/report.html',
  plan: '/plans/:id/plan.html',
} as const;

export const urlOf = (path: string, params: Readonly<Record<string, string>>): string =>
  API + path.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ''));

/** The arguments for `fetch`. A status other than 200 comes with a `Failure`. */
export function requestOf<Name extends RouteName>(
  name: Name,
  params: Params<Name>,
  input: Input<Name>,
): [url: string, init: { method: string; headers?: Record<string, string>; body?: string }] {
  const { method, path } = ROUTES[name];
  const url = urlOf(path, params);
  if (method === 'POST') {
    return [url, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(input) }];
  }
  const given = Object.entries(input).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)])).toString();
  return [query ? `${url}?${query}` : url, { method }];
}
