// What the console's routes answer. No answer grows with the fleet: a long list is a page, or its first few and a count.
import type { DeployHistory } from '../deploys/client/deploys.js';
import type { DeployLog as WholeLog } from '../deploys/client/logs.js';
import type { DeployRun } from '../deploys/rules/deploy.js';
import type { HostWhy } from '../patching/client/hosts.js';
import type {
  HostReport,
  PlanHeadline,
  PlanHost,
  PlanTarget,
  TargetReport,
  WaveReport,
} from '../patching/report/documents.js';
import type { Interval } from '../patching/report/page/axis.js';
import type { Verdict } from '../patching/report/page/verdict.js';
import type { PlanVerdict } from '../patching/report/plan/concerns.js';
import type { RollbackTarget } from '../patching/report/rollback.js';
import type { Label } from '../patching/report/words.js';
import type { ActiveHost } from '../patching/rules/active.js';
import type { ExposedHost, ExposureReport, ExposureState } from '../patching/rules/advisories.js';
import type { HostAttention } from '../patching/rules/attention.js';
import type { HostHistory } from '../patching/rules/audit.js';
import type { FleetUpdates, HostStanding, HostUpdate } from '../patching/rules/fleet.js';
import type { HostEvent } from '../patching/rules/host-event.js';
import type { Span } from '../patching/rules/ledger.js';
import type { Outcome, Totals } from '../patching/rules/outcomes.js';
import type { WaveHeadline } from '../patching/rules/snapshot.js';
import type { WaveFileList } from '../patching/rules/wave-files.js';
import type { ErrorType } from '../platform/rules/errors.js';

export type { DeployRun, ExposureState, HostUpdate, WaveFileList };

export interface Problem {
  /** On `SignedOut`, load the page again: the server then leads through the sign-in and back. */
  type: ErrorType | 'SignedOut' | 'Forbidden';
  message: string;
}

export interface Failure {
  error: Problem;
}

export interface Done {
  done: true;
}

export interface Page<Row> {
  rows: Row[];
  /** How many rows fit the search, on all pages. */
  total: number;
  page: number;
  pages: number;
}

export interface FilteredPage<Row, Filter extends string> extends Page<Row> {
  /** How many rows each filter would show, with the rest of the search as it is. */
  counts: Record<Filter | 'all', number>;
}

/** The first few of some hosts, and how many there are. */
export interface SomeHosts {
  hosts: number;
  names: string[];
}

/** Hosts with the same trouble or concern. */
export interface Entry extends SomeHosts {
  labels: Label[];
  text?: string;
  logTail?: string;
}

/** A new version, and the number of hosts that get it. */
export interface PackageCount {
  name: string;
  from: string[];
  to: string;
  hosts: number;
}

export interface Session {
  name: string;
  /** Only `oidc` proves the name. */
  signIn: 'link' | 'oidc';
  mayOperate: boolean;
  /** The groups under `approvals` that this person is in. */
  approvesFor: string[];
  expiresAt: string;
  site: { namespace: string; taskQueue: string };
  /** Temporal's own UI, if its address is known. */
  temporalUi?: string;
}

export interface Status {
  /** Set if Temporal or the worker is down. */
  problem?: Problem;
}

export type WaveFilter = 'open' | 'gate' | 'paused' | 'stalled' | 'failed' | 'succeeded' | 'aborted';

export interface WaveRow extends Omit<WaveHeadline, 'active' | 'decisions' | 'attempts' | 'warnings' | 'reconciled'> {
  inHand: number;
  /** The first few. */
  stalled: ActiveHost[];
}

export interface WaveList extends FilteredPage<WaveRow, WaveFilter> {
  warnings: string[];
}

/** Each is the first page of `waves` with that filter. `failed` goes back `failedDays`, which its link must pass on. */
export interface Now extends Record<Exclude<WaveFilter, 'succeeded' | 'aborted'>, Page<WaveRow>> {
  failedDays: number;
  warnings: string[];
}

export interface Ring {
  ring: number;
  hosts: number;
  /** Those with no target that is `pending` or `not-started`. */
  hostsDone: number;
  totals: Totals;
  /** Unset if it needs no approval, or the wave has ended without one. `waiting` is the gate to open now. */
  gate?: 'ahead' | 'waiting' | 'approved';
}

/** Four eyes: a plan that waits for the members of a group. */
export interface Approval {
  chain: string;
  digest: string;
  groups: { group: string; needed: number; approvedBy: string[] }[];
  /** Why the person who asks cannot approve it. Unset if they can. */
  whyNot?: string;
}

export interface Wave extends Omit<WaveReport, 'targets' | 'hosts' | 'steals' | 'outline'> {
  /** The start of its latest attempt. */
  attempt: string;
  hosts: number;
  patches: string[];
  verdict: Verdict;
  ringList: Ring[];
  /** Set while it waits for that. */
  approval?: Approval;
}

export type WaveHostFilter = 'attention' | 'in-hand' | Outcome;

/** A span's place on the wave's timeline, from 0 to 100. */
export type Bar = Span & { left: number; width: number };

export interface WaveHostRow extends Omit<HostReport, 'spans'> {
  targets: TargetReport[];
  active?: ActiveHost;
  bars: Bar[];
}

export interface Timeline extends Interval {
  /** At 0, 25, 50, 75 and 100. Null within a cut. */
  ticks: (string | null)[];
  /** Idle times that are shortened. */
  cuts: (Interval & { left: number; width: number })[];
  /** Whose work the bars are, this wave first. */
  waves: string[];
}

export interface WaveHostList extends FilteredPage<WaveHostRow, WaveHostFilter> {
  /** Unset until a host has had something done to it. */
  timeline?: Timeline;
}

export interface WaveDetails {
  /** What went wrong, the worst first. */
  troubles: Entry[];
  /** The other waves on its hosts: those that are open, and those that did work or a reboot for it. */
  sharedWith: (SomeHosts & { wave: string; open: boolean })[];
  /** What it has installed. */
  packages: PackageCount[];
  morePackages: number;
}

export interface Review {
  /** Only for a gate: the start of the attempt that all this is about. */
  attempt?: string;
  /** The rings before the gate, and what went wrong in them. */
  before: Ring[];
  troubles: Entry[];
  /** The gate's ring, or all rings, and what is still to be installed there. */
  next: SomeHosts;
  patches: string[];
  packages: PackageCount[];
  /** More package versions than are listed. */
  morePackages: number;
  /** Hosts with a target that has no list of packages: a command patch, or a host that is asked at its turn. */
  unlisted: SomeHosts;
  mayReboot: SomeHosts;
  expectedToReboot: SomeHosts;
  /** Only for the whole plan. `asWritten` is the wave in YAML, with its times, rings and any override. */
  frozen?: Pick<Approval, 'chain' | 'digest'> & { asWritten: string };
}

export interface PlanSummary {
  /** The name that the wave gets. */
  wave: string;
  hosts: number;
  hostsToChange: number;
  hostsToReboot: number;
  /** Others, which reboot only if a package asks for it once it is installed. */
  hostsThatMayReboot: number;
  /** Sentences on what it changes, what it leaves out, and the way back. */
  notes: string[];
  concerns: Entry[];
  packages: PackageCount[];
  morePackages: number;
  warnings: string[];
  /** Unset for a rollback, which has no page in `PAGES` either. */
  report?: PlanHeadline & { verdict: PlanVerdict };
}

export interface Plan {
  id: string;
  /** One of these two is set. */
  file?: string;
  rollbackOf?: string;
  by: string;
  askedAt: string;
  expiresAt: string;
  /** A start that is refused leaves it `ready`. */
  state: 'planning' | 'failed' | 'ready' | 'starting' | 'started';
  /** Set if it has `failed`. */
  error?: Problem;
  /** Set from `ready` on. */
  summary?: PlanSummary;
}

/** A rollback's row has only `host` and `targets`. */
export interface PlanHostRow extends Partial<PlanHost> {
  host: string;
  targets: (PlanTarget | RollbackTarget)[];
}

/** `attention` is any of the next five. `security` and `exploited` are hosts that lack such an update. */
export type HostFilter =
  | 'attention'
  | 'failed'
  | 'drained'
  | 'unhealthy'
  | 'unreachable'
  | 'not-back'
  | 'reboot'
  | 'exploited'
  | 'security'
  | 'behind'
  | 'unknown'
  | 'current';

export interface HostRow extends HostStanding {
  updates: number;
  securityUpdates: number;
  exploitedUpdates: number;
  /** What waves have left behind on it. */
  attention?: HostAttention;
}

export interface HostList extends FilteredPage<HostRow, HostFilter> {
  /** When it was read. */
  at: string;
  feeds: FleetUpdates['feeds'];
  /** A feed that these hosts need was never synced, so more may be `exploited` than are counted. */
  lacksFeed: boolean;
  /** Why the records could not be read. It then has only the hosts that waves have left in trouble. */
  noScans?: string;
}

export interface Host extends HostRow {
  /** What waves are doing with it now. */
  why: HostWhy;
}

export type HostEventList = Page<HostEvent> & Omit<HostHistory, 'events'>;
export type ExposedList = FilteredPage<ExposedHost, ExposureState> & Omit<ExposureReport, 'hosts' | 'wave'>;

export interface Service extends Omit<DeployHistory, 'runs'> {
  service: string;
  /** What the platform said when a request last asked it. Null is nothing. */
  live?: { version: string | null; at: string };
  last?: DeployRun;
  /** The versions that were live and passed their smoke test, latest first. */
  good: string[];
  /** Unset without a `cron`. `next` is unset, and `note` says why, if Temporal would not start it then. */
  schedule?: { cron: string; next?: string; note?: string };
  /** Why its history cannot be read. */
  error?: string;
}

/** One of `version` and `unknown` is set. */
export interface LiveVersion {
  at: string;
  version?: string | null;
  unknown?: string;
}

export interface DeployLog extends WholeLog {
  /** How many characters are left out at its start. */
  omitted: number;
  /** Set once it has ended. */
  run?: DeployRun;
}
