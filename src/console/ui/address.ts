// The address bar is the only place that says what a view shows, so that every view can be linked to.
import { useLayoutEffect, useState } from 'preact/hooks';
import { API } from '../routes.js';

export type Query = Readonly<Record<string, string | number | undefined>>;

function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

const encode = encodeURIComponent;

export const PATHS = {
  waves: (query: Query = {}): string => withQuery('/waves', query),
  wave: (name: string, query: Query = {}): string => withQuery(`/waves/${encode(name)}`, query),
  start: (): string => '/start',
  plan: (id: string): string => `/plans/${encode(id)}`,
  hosts: (query: Query = {}): string => withQuery('/hosts', query),
  host: (name: string): string => `/hosts/${encode(name)}`,
  exposed: (id: string): string => `/exposed/${encode(id)}`,
  deploys: (): string => '/deploys',
  service: (name: string): string => `/deploys/${encode(name)}`,
  run: (service: string, request: string): string => `/deploys/${encode(service)}/runs/${encode(request)}`,
};

export function go(url: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}

export const currentQuery = (): Partial<Record<string, string>> =>
  Object.fromEntries(new URLSearchParams(location.search));

/** This view's address, with some of its query changed. */
export const changed = (query: Query): string => withQuery(location.pathname, { ...currentQuery(), ...query });

/** For a number in the query. Anything else counts as not given. */
export const numberIn = (key: string): number | undefined =>
  /^[1-9]\d{0,5}$/.test(currentQuery()[key] ?? '') ? Number(currentQuery()[key]) : undefined;

/** A filter that does not exist must not pass for one that found nothing, so the server gets it, and refuses. */
export function currentSearch<Filter extends string>(): { q?: string; show?: Filter; page?: number } {
  const { q, show } = currentQuery();
  return { q, show: show as Filter | undefined, page: numberIn('page') };
}

function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest('a');
  const isPlain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !isPlain || link.target || link.origin !== location.origin) return;
  if (link.pathname.startsWith(API) || link.getAttribute('href')?.startsWith('#')) return;
  event.preventDefault();
  if (link.href !== location.href) go(link.href);
  if (link.hash) document.getElementById(link.hash.slice(1))?.scrollIntoView();
}

/** Renders its component again whenever the address changes, and follows links without loading the page again. */
export function useAddress(): string {
  const [, setHref] = useState(location.href);
  useLayoutEffect(() => {
    const leaving = new AbortController();
    addEventListener('popstate', () => setHref(location.href), { signal: leaving.signal });
    addEventListener('click', followLink, { signal: leaving.signal });
    return () => leaving.abort();
  }, []);
  return location.pathname;
}
