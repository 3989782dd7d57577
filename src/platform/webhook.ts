// A webhook's URL is its password. So no message here repeats it, or an error or a reply that might.
import type { Config } from './config/schema.js';
import { httpFetch, whyNoReply } from './http.js';
import type { Delivery, NotifyEvent } from './rules/notice.js';

const REPLY_TIMEOUT_MS = 15_000;
const MAX_RETRY_AFTER_MS = 15 * 60_000;

export type PostResult =
  | { kind: 'delivered' }
  /** Sending the same request again cannot help. */
  | { kind: 'refused'; why: string }
  | { kind: 'try-again'; why: string; afterMs?: number };

export type WebhookUrl = { kind: 'found'; url: URL } | { kind: 'unusable'; why: string };

/** The names of the variables that hold the URLs for an event, each once. */
export function webhooksFor({ notify }: Pick<Config, 'notify'>, event: NotifyEvent): string[] {
  // A stall is a failure that has yet to end, so whoever hears of failures hears of it too.
  const hears = (events: readonly NotifyEvent[]): boolean =>
    events.includes(event) || (event === 'stalled' && events.includes('failed'));
  return [...new Set(notify.flatMap(({ urlEnv, events }) => (hears(events) ? [urlEnv] : [])))];
}

/** Reads a variable of this process. */
export function webhookUrl(urlEnv: string): WebhookUrl {
  const value = process.env[urlEnv]?.trim();
  if (!value) return { kind: 'unusable', why: `${urlEnv} is not set.` };
  const url = URL.parse(value);
  if (url && /^https?:$/.test(url.protocol)) return { kind: 'found', url };
  return { kind: 'unusable', why: `${urlEnv} does not hold an http or https URL.` };
}

/** Slack reads these three as markup, such as <!channel>, even with `mrkdwn` off. */
const forSlack = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

function send(url: URL, { notice: { id, event, text, wave, service, hosts }, at, link }: Delivery): Promise<Response> {
  const headers: Record<string, string> = { 'content-type': 'application/json', 'user-agent': 'wavelock' };
  if (url.username || url.password) {
    // fetch refuses a login in the URL.
    const login = decodeURIComponent(`${url.username}:${url.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
  }
  // Slack shows only the text.
  const message = { text: forSlack(link ? `${text}\n${link}` : text), mrkdwn: false, unfurl_links: false };
  const body = { ...message, id, event, at, wave, service, hosts, url: link };
  return httpFetch(`${url.origin}${url.pathname}${url.search}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(body),
    // A redirected POST becomes a GET, which would pass for a delivery.
    redirect: 'manual',
    signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
  });
}

function resultOf(urlEnv: string, response: Response): PostResult {
  if (response.ok) return { kind: 'delivered' };
  const why = `The webhook in ${urlEnv} answered HTTP ${response.status}.`;
  if (response.status < 500 && ![408, 429].includes(response.status)) {
    return { kind: 'refused', why: `${why} Check its URL.` };
  }
  const askedMs = Number(response.headers.get('retry-after')) * 1000;
  return { kind: 'try-again', why, afterMs: askedMs > 0 ? Math.min(askedMs, MAX_RETRY_AFTER_MS) : undefined };
}

/** Posts once, and never rejects. */
export async function post(delivery: Delivery): Promise<PostResult> {
  const { urlEnv } = delivery;
  const webhook = webhookUrl(urlEnv);
  // Another worker may have it, or this one after a restart.
  if (webhook.kind === 'unusable')
    return { kind: 'try-again', why: `${webhook.why} Set it in the worker's environment.` };
  try {
    const response = await send(webhook.url, delivery);
    await response.body?.cancel();
    return resultOf(urlEnv, response);
  } catch (error) {
    return { kind: 'try-again', why: `The webhook in ${urlEnv} did not answer (${whyNoReply(error)}).` };
  }
}
