// Runs programs, and reads from Linux's /proc what they cost.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
/** The median, and in brackets the least and the most. */
export const spread = (values, digits = 1) =>
  `${round(median(values), digits)} (${round(Math.min(...values), digits)} to ${round(Math.max(...values), digits)})`;
export const round = (value, digits = 1) => Number(value.toFixed(digits));

/** A process may end while it is read. */
function proc(path, read = (file) => readFileSync(file, 'utf8')) {
  try {
    return read(`/proc/${path}`);
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  }
}

export const nameOf = (pid) => proc(`${pid}/comm`).trim();

export function childrenOf(pid) {
  const threads = [...proc(`${pid}/task`, readdirSync)];
  return threads.flatMap((thread) => proc(`${pid}/task/${thread}/children`).split(' ').filter(Boolean)).map(Number);
}

export function treeOf(pid, without = []) {
  return without.includes(pid) ? [] : [pid, ...childrenOf(pid).flatMap((child) => treeOf(child, without))];
}

/** With that of the children that it has waited for, unless `alone`. */
export function cpuSeconds(pid, alone = false) {
  const fields = proc(`${pid}/stat`).split(') ').at(-1).split(' ');
  return sum(fields.slice(11, alone ? 13 : 15).map(Number)) / TICKS_PER_SECOND;
}

export function machineCounters() {
  const stat = proc('stat');
  const [user, nice, system, , , irq, softIrq] = stat.split(/\s+/).slice(1, 8).map(Number);
  return {
    cpu: (user + nice + system + irq + softIrq) / TICKS_PER_SECOND,
    forks: Number(/processes (\d+)/.exec(stat)[1]),
  };
}

const megabytes = (text, key) => Number(new RegExp(`^${key}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) / 1024;

/** Proportional set size: a page that several processes share counts once in their sum. */
export const memoryMB = (pid) => megabytes(proc(`${pid}/smaps_rollup`), 'Pss');
export const peakMB = (pid) => megabytes(proc(`${pid}/status`), 'VmHWM');

const running = new Set();

export const endAll = () => running.forEach((child) => child.kill());

export async function run(program, args, options = {}) {
  const started = performance.now();
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  running.add(child);
  const [code] = await once(child, 'close').finally(() => running.delete(child));
  return { code, ...output, seconds: (performance.now() - started) / 1000 };
}

export async function must(program, args, options) {
  const result = await run(program, args, options);
  if (result.code === 0) return result;
  const output = (result.stdout + result.stderr).slice(-3000);
  throw new Error(`${program} ${args.join(' ')} exited ${result.code}:\n${output}`);
}
