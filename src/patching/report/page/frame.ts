// What every page has around its content. It is one file that loads nothing, and runs only our own script.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Content, Markup, markup } from './markup.js';
import { utc } from './words.js';

/** A browser hashes a script after it has made its line ends LF, whatever git made of them. */
const asset = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8').replaceAll('\r\n', '\n');

export function framePolicy(): string {
  const scriptHash = createHash('sha256').update(asset('page.js')).digest('base64');
  return `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'`;
}

/** `style` is the file with the page's own rules, beside this one. */
export function framed(title: string, style: string, ...content: Content[]): string {
  const script = asset('page.js');
  return markup`<!doctype html><html lang="en"><head>
    <meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${framePolicy()}">
    <title>${title}</title>
    <style>${new Markup(asset('page.css') + asset(style))}</style><script>${new Markup(script)}</script>
    </head><body><main>${content}
      <footer>Written by wavelock on ${utc(new Date().toISOString())}.</footer>
    </main></body></html>`.source;
}
