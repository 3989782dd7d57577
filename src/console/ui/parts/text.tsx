// The report's small parts, under its class names.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { utc } from '../../../patching/report/page/words.js';
import { ageOf, figure, type Label } from '../../../patching/report/words.js';
import type { SomeHosts } from '../../documents.js';
import { PATHS } from '../address.js';

export function Heading(props: { title: string; kicker?: string; children?: ComponentChildren }): VNode {
  const { title, kicker, children } = props;
  useEffect(() => {
    document.title = `${title} · wavelock`;
  }, [title]);
  return (
    <header>
      <div>
        {kicker && <p class="kicker">{kicker}</p>}
        <h1>{title}</h1>
      </div>
      {children}
    </header>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Chips({ labels }: { labels: readonly (Label | false | undefined)[] }): VNode {
  return <>{labels.map((label) => label && [<b class={`chip ${label.tone}`}>{label.text}</b>, ' '])}</>;
}

/** Those without a value are left out. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  const given = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl>
      {given.map(([term, value]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** It takes its tone only if the count is above zero. */
export function Tile(props: { count: number | undefined; text: string; tone?: Label['tone']; href?: string }): VNode {
  const { count, text, tone, href } = props;
  const content = [<b>{count === undefined ? 'Unknown' : figure(count)}</b>, ' ', text];
  return <li class={count ? tone : undefined}>{href ? <a href={href}>{content}</a> : content}</li>;
}

export const Warnings = ({ texts }: { texts: readonly (string | false | undefined)[] }): VNode => (
  <>{texts.map((text) => text && <p class="callout warn">{text}</p>)}</>
);

export const Empty = ({ children }: { children: ComponentChildren }): VNode => <p class="empty">{children}</p>;

export const Age = ({ of }: { of: string }): VNode => (
  <time dateTime={of} title={utc(of)}>
    {ageOf(of, new Date().toISOString())}&nbsp;ago
  </time>
);

export const WaveLink = ({ name }: { name: string }): VNode => <a href={PATHS.wave(name)}>{name}</a>;
export const HostLink = ({ name }: { name: string }): VNode => <a href={PATHS.host(name)}>{name}</a>;

/** The first few, and how many more there are. */
export function HostLinks({ hosts, names }: SomeHosts): VNode {
  return (
    <>
      {names.map((name, place) => [place > 0 && ', ', <HostLink name={name} />])}
      {hosts > names.length && ` and ${figure(hosts - names.length)} more`}
    </>
  );
}

/** A page that is not the console's own. */
export const Aside = ({ href, children }: { href: string; children: ComponentChildren }): VNode => (
  <a href={href} target="_blank" rel="noreferrer">
    {children}
  </a>
);

/** It can be scrolled by keyboard. */
export const Log = ({ text }: { text: string }): VNode => <pre tabIndex={0}>{text}</pre>;
