// The few pages that the server writes itself, for a browser that cannot have the console's own.
import { createHash } from 'node:crypto';
import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { Markup, markup } from '../../patching/report/page/markup.js';
import { setPolicy } from './guards.js';

const STYLE =
  'body{max-width:34rem;margin:15vh auto;padding:0 1rem;color:#1c2430;font:16px/1.5 system-ui,sans-serif;' +
  'overflow-wrap:break-word}a{color:#1b559c}';
const POLICY = `default-src 'none'; style-src 'sha256-${createHash('sha256').update(STYLE).digest('base64')}'`;

export interface Notice {
  title: string;
  text: string;
  link?: { href: string; text: string };
  /** The browser follows the link by itself. */
  leads?: boolean;
}

export const wantsPage = (c: Context): boolean =>
  c.req.method === 'GET' && (c.req.header('accept') ?? '').includes('text/html');

export function notice(c: Context, status: ContentfulStatusCode, { title, text, link, leads }: Notice): Response {
  setPolicy(c, POLICY);
  const page = markup`<!doctype html><html lang="en"><head>
    <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    ${leads && markup`<meta http-equiv="refresh" content="0; url=${link?.href}">`}
    <title>${title} · wavelock</title><style>${new Markup(STYLE)}</style>
    </head><body><main>
      <h1>${title}</h1><p>${text}</p>${link && markup`<p><a href="${link.href}">${link.text}</a></p>`}
    </main></body></html>`;
  return c.html(page.source, status);
}
