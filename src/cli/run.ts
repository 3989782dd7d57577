// What every command shares: its context, its result, and how both reach the terminal.
import type { Command } from 'commander';
import type { Config } from '../platform/config/schema.js';
import { classify, EXIT_CODES } from '../platform/rules/errors.js';

export interface Cli {
  /** As given with -c. */
  readonly configFile: string | undefined;
  readonly json: boolean;
  config(): Promise<Config>;
  /** Progress, which goes to stderr. */
  say(this: void, line: string): void;
  /** Runs when the command has ended, however it ends. */
  defer(cleanUp: () => Promise<unknown>): void;
  /** Runs if the command fails because Temporal or its worker does not answer, and may throw the true cause. */
  onSilence(diagnose: () => void): void;
}

export interface Result {
  json: unknown;
  text: string;
  exitCode?: number;
  /** Indenting it would double its size, and nobody reads that much. */
  isLarge?: boolean;
}

/** Gets the command's arguments, and then its options. */
export type Handler = (cli: Cli, ...args: never[]) => Promise<Result> | Result;

/** GitHub's runner obeys "##[name]" anywhere in a line. Its search may pass over characters that have no width. */
const OLD_RUNNER_COMMAND = /(#[\p{Cf}\p{DI}]*#[\p{Cf}\p{DI}]*)\[/gu;
/** It obeys "::name::" at the start of a line. */
const RUNNER_COMMAND = /^((?:[^\S\n]|[\p{Cf}\p{DI}])*:)(?=[\p{Cf}\p{DI}]*:[a-z][\w-]*(?: [^\n]*)?::)/gimu;

/** Names, logs and reasons come from hosts and other people, and must steer neither the terminal nor a CI runner. */
export function printable(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]/gu, '\ufffd')
    .replace(OLD_RUNNER_COMMAND, '$1 [')
    .replace(RUNNER_COMMAND, '$1 ');
}

/** The escape keeps a runner from seeing a command, and the value stays the same. */
export const printableJson = (value: unknown, indent = 2): string =>
  JSON.stringify(value ?? null, null, indent).replace(OLD_RUNNER_COMMAND, '$1\\u005b');

/** Temporal reports a write that it could not make as one of these. */
const GRPC_SERVER_FAULT = new Set([2, 8, 13]);

function isSilence(error: unknown): boolean {
  for (let link = error; link instanceof Error; link = link.cause) {
    if (GRPC_SERVER_FAULT.has((link as { code?: number }).code ?? 0)) return true;
  }
  return ['NoWorker', 'TemporalUnreachable'].includes(classify(error).type);
}

function diagnosed(error: unknown, diagnose: (() => void) | undefined): unknown {
  try {
    if (isSilence(error)) diagnose?.();
    return error;
  } catch (cause) {
    return cause;
  }
}

export function fail(error: unknown, json: boolean): void {
  const { type, message } = classify(error);
  if (json) console.log(printableJson({ error: { type, message } }));
  else console.error(printable(message));
  if (process.env.WAVELOCK_DEBUG) console.error(error);
  process.exitCode = EXIT_CODES[type];
}

/** Makes a commander action. The handler is loaded only when it runs, which keeps --help and offline commands quick. */
export function run(load: () => Promise<Handler>): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const { config: configFile, json = false } = (args.pop() as Command).optsWithGlobals<{
      config?: string;
      json?: boolean;
    }>();
    const cleanUps: (() => Promise<unknown>)[] = [];
    let diagnose: (() => void) | undefined;
    let config: Promise<Config> | undefined;
    const cli: Cli = {
      configFile,
      json,
      config: () => (config ??= import('../platform/config/load.js').then(({ loadConfig }) => loadConfig(configFile))),
      say: (line) => console.error(printable(line)),
      defer: (cleanUp) => cleanUps.unshift(cleanUp),
      onSilence: (it) => (diagnose = it),
    };
    try {
      const result = await (await load())(cli, ...(args as never[]));
      if (json) console.log(printableJson(result.json, result.isLarge ? 0 : 2));
      else if (result.text) console.log(printable(result.text));
      process.exitCode = result.exitCode ?? 0;
    } catch (error) {
      fail(diagnosed(error, diagnose), json);
    }
    for (const cleanUp of cleanUps) await cleanUp();
  };
}
