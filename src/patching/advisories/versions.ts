// Version order, as deb-version(7) gives it. Hosts have the same in awk/version.awk, and dpkg tests both.

const PARTS = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s;
const RUNS = /(\D*)(\d*)/g;

/** A tilde sorts before the end, and letters before other characters. */
function weight(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === '~') return -1;
  return character.charCodeAt(0) + (/[A-Za-z]/.test(character) ? 0 : 256);
}

function compareText(a: string, b: string): number {
  for (let place = 0; place < Math.max(a.length, b.length); place++) {
    if (a[place] !== b[place]) return Math.sign(weight(a[place]) - weight(b[place]));
  }
  return 0;
}

/** Digit runs can be longer than a number holds. */
const compareDigits = (a: string, b: string): number => (a === b ? 0 : Math.sign(Number(BigInt(a) - BigInt(b))));

function comparePart(a: string, b: string): number {
  if (a === b) return 0;
  const ours = [...a.matchAll(RUNS)];
  const theirs = [...b.matchAll(RUNS)];
  for (let place = 0; place < Math.max(ours.length, theirs.length); place++) {
    const [, text = '', digits = ''] = ours[place] ?? [];
    const [, otherText = '', otherDigits = ''] = theirs[place] ?? [];
    const order = compareText(text, otherText) || compareDigits(digits, otherDigits);
    if (order !== 0) return order;
  }
  return 0;
}

/** Gives -1, 0 or 1. */
export function compareDeb(a: string, b: string): number {
  if (a === b) return 0;
  const [, epoch = '', upstream = '', revision = ''] = PARTS.exec(a) ?? [];
  const [, otherEpoch = '', otherUpstream = '', otherRevision = ''] = PARTS.exec(b) ?? [];
  return (
    compareDigits(epoch, otherEpoch) || comparePart(upstream, otherUpstream) || comparePart(revision, otherRevision)
  );
}

export const isDebVersion = (text: string): boolean => /^\d[A-Za-z\d.+~:-]*$/.test(text);

/** The versions from `introduced` ("0": all) up to, but not at, `fixed`. Without `fixed`, no fix is known. */
export type Span = [introduced: string, fixed?: string];

export const hasBegun = ([introduced]: Span, version: string): boolean =>
  introduced === '0' || compareDeb(version, introduced) >= 0;

export function isWithin(span: Span, version: string): boolean {
  return hasBegun(span, version) && (span[1] === undefined || compareDeb(version, span[1]) < 0);
}
