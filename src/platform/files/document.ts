import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { type ErrorType, messageOf, WavelockError } from '../rules/errors.js';
import { counted } from '../rules/text.js';
import { readText } from './text.js';

const MAX_ISSUES_SHOWN = 10;
/** For the YAML parser's RESOURCE_EXHAUSTION, whose own message speaks of the call stack. */
export const TOO_DEEP = 'it is nested hundreds of levels deep. Flatten it, or close its brackets.';

interface Origin {
  /** The file's name, or a phrase such as "The wave". */
  label: string;
  type: ErrorType;
  lineOf?: (path: readonly PropertyKey[]) => number | undefined;
}

function explain(issue: z.core.$ZodIssue): { path: PropertyKey[]; text: string }[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...issue.path, key],
      text: 'is not a known key. Check its spelling and indentation, or remove it',
    }));
  }
  if (issue.code === 'invalid_key') return issue.issues.map((inner) => ({ path: issue.path, text: inner.message }));
  if (issue.code === 'invalid_type' && issue.input === undefined) return [{ path: issue.path, text: 'is required' }];
  if (issue.code === 'invalid_union') {
    // If the value has the shape of just one choice, what is wrong inside it helps more than the list of choices.
    const fitting = issue.errors.filter((errors) =>
      errors.every((e) => e.path.length > 0 || e.code !== 'invalid_type'),
    );
    if (fitting.length === 1) {
      return fitting.flat().flatMap((inner) => explain({ ...inner, path: [...issue.path, ...inner.path] }));
    }
  }
  return [{ path: issue.path, text: issue.message.replace(/^Invalid (input|option): expected/, 'must be') }];
}

/** Checks a value against a schema, and reports each fault with its place. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, origin: Origin): z.output<Schema> {
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.flatMap(explain);
  const lines = faults.slice(0, MAX_ISSUES_SHOWN).map(({ path, text }) => {
    const line = origin.lineOf?.(path);
    const key = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('');
    return `${origin.label}${line === undefined ? '' : `:${line}`}: ${key.replace(/^\./, '') || 'the top level'} ${text}.`;
  });
  const unshown = faults.length - lines.length;
  if (unshown > 0) lines.push(`${origin.label}: and ${counted(unshown, 'more fault')}. Correct these to see the rest.`);
  throw new WavelockError(origin.type, lines.join('\n'));
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number | undefined {
  if (path.length === 0) return undefined;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === String(path.at(-1)))?.key
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}

/** Reads a YAML or JSON file. `raw` is what the file says, and `value` what the schema makes of it. */
export function readDocument<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  type: ErrorType,
  maxMegabytes = 2,
): { raw: z.input<Schema>; value: z.output<Schema> } {
  const lineCounter = new LineCounter();
  const text = readText(file, maxMegabytes, type);
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const lineAt = (offset?: number): number | undefined =>
    offset === undefined ? undefined : lineCounter.linePos(offset).line;
  // A warning is an unknown tag, which is how YAML reads an unquoted pattern such as !legacy: as nothing.
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault?.code === 'RESOURCE_EXHAUSTION')
    throw new WavelockError(type, `${file}:${lineAt(fault.pos[0])}: ${TOO_DEEP}`);
  if (fault) {
    const remedy = 'Correct the YAML; text that starts with ! * & or holds ": " needs quotes.';
    throw new WavelockError(type, `${file}:${lineAt(fault.pos[0])}: ${fault.message}. ${remedy}`);
  }
  let raw: unknown;
  try {
    raw = document.toJS() ?? {};
  } catch (error) {
    throw new WavelockError(type, `${file}: ${messageOf(error)}. Text that starts with * needs quotes.`);
  }
  const value = validate(schema, raw, { label: file, type, lineOf: (path) => lineAt(offsetOf(document, path)) });
  return { raw: raw as z.input<Schema>, value };
}
