// What every view has around it, and which view an address leads to.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Session } from '../documents.js';
import { PATHS, useAddress } from './address.js';
import { call, events, useAnswer } from './api.js';
import { ShellContext } from './context.js';
import { newRequestId } from './parts/action.js';
import { Heading } from './parts/text.js';
import { ServiceList } from './views/deploys/list.js';
import { RunView } from './views/deploys/run.js';
import { ServiceView } from './views/deploys/service.js';
import { ExposedView } from './views/hosts/exposed.js';
import { HostView } from './views/hosts/host.js';
import { HostList } from './views/hosts/list.js';
import { NowView } from './views/now.js';
import { WaveList } from './views/waves/list.js';
import { PlanView } from './views/waves/plan.js';
import { StartView } from './views/waves/start.js';
import { WaveView } from './views/waves/wave.js';

const STATUS_EVERY_MS = 5000;
const NOTICE_MS = 8000;

const TABS = { Now: '/', Waves: PATHS.waves(), Hosts: PATHS.hosts(), Deploys: PATHS.deploys() };
type Tab = keyof typeof TABS;

const VIEWS: [RegExp, Tab, (first: string, second: string) => VNode][] = [
  [/^$/, 'Now', () => <NowView />],
  [/^\/waves$/, 'Waves', () => <WaveList />],
  [/^\/waves\/([^/]+)$/, 'Waves', (name) => <WaveView name={name} />],
  [/^\/start$/, 'Waves', () => <StartView />],
  [/^\/plans\/([^/]+)$/, 'Waves', (id) => <PlanView id={id} />],
  [/^\/hosts$/, 'Hosts', () => <HostList />],
  [/^\/hosts\/([^/]+)$/, 'Hosts', (host) => <HostView host={host} />],
  [/^\/exposed\/([^/]+)$/, 'Hosts', (id) => <ExposedView id={id} />],
  [/^\/deploys$/, 'Deploys', () => <ServiceList />],
  [/^\/deploys\/([^/]+)$/, 'Deploys', (service) => <ServiceView service={service} />],
  [/^\/deploys\/([^/]+)\/runs\/([^/]+)$/, 'Deploys', (service, id) => <RunView service={service} request={id} />],
];

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function viewOf(path: string): { tab?: Tab; view: VNode } {
  for (const [pattern, tab, view] of VIEWS) {
    const match = pattern.exec(path.replace(/\/$/, ''));
    if (match) return { tab, view: view(decoded(match[1] ?? ''), decoded(match[2] ?? '')) };
  }
  return { view: <Heading title="No such page" /> };
}

function Person({ session, announce }: { session: Session; announce: (text: string) => void }): VNode {
  const roles = [session.mayOperate && 'operator', session.approvesFor.length > 0 && 'approver'].filter(Boolean);
  async function signOut(): Promise<void> {
    const { problem } = await call('signOut', {}, { requestId: newRequestId() });
    if (problem && problem.type !== 'SignedOut') announce(`You are still signed in. ${problem.message}`);
    else location.assign('/auth/signed-out');
  }
  return (
    <p class="person">
      {session.temporalUi && (
        <a href={session.temporalUi} target="_blank" rel="noreferrer">
          Temporal
        </a>
      )}
      <span>
        {session.name} <small>({roles.join(', ') || 'viewer'})</small>
      </span>
      <button class="plain" onClick={() => void signOut()}>
        Sign out
      </button>
    </p>
  );
}

export function App(): VNode {
  const path = useAddress();
  const { data: session, problem: noSession } = useAnswer('session', {}, {}, () => undefined);
  const status = useAnswer('status', {}, {}, STATUS_EVERY_MS);
  const [notice, announce] = useState('');
  const [isSignedOut, setSignedOut] = useState(false);
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  const outage = noSession ?? status.problem ?? status.data?.problem;
  const knownOutage = useRef<string>();

  useEffect(() => events.addEventListener('signed-out', () => setSignedOut(true)), []);
  useEffect(() => {
    const timer = setTimeout(() => announce(''), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    announce('');
    // As after a page has loaded, for a keyboard or a screen reader.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  useEffect(() => {
    // What is read at a slow pace must not pass for live until its next turn, nor stay marked after the outage.
    if (knownOutage.current !== outage?.type) events.dispatchEvent(new Event('changed'));
    knownOutage.current = outage?.type;
  }, [outage?.type]);

  if (isSignedOut) {
    return (
      <main>
        <Heading title="Your session has ended" />
        <p class="actions">
          <button class="primary" onClick={() => location.reload()}>
            Sign in again
          </button>
        </p>
      </main>
    );
  }

  const { tab, view } = viewOf(path);
  return (
    <>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <nav aria-label="Views">
        <b>wavelock</b>
        {Object.entries(TABS).map(([name, href]) => (
          <a key={name} href={href} aria-current={name === tab && 'page'}>
            {name}
          </a>
        ))}
        {session && <Person session={session} announce={announce} />}
      </nav>
      <main id="content" tabIndex={-1} ref={main}>
        {outage && (
          <p id="outage" class="callout bad" role="alert">
            {outage.message}
          </p>
        )}
        {session && (
          <ShellContext.Provider key={path} value={{ session, outage, announce }}>
            {view}
          </ShellContext.Provider>
        )}
        {!session && !outage && <p class="loading">Loading…</p>}
      </main>
      <p id="notice" role="status">
        {notice}
      </p>
    </>
  );
}
