import type { WaveFileList } from '../patching/rules/wave-files.js';
import { unwrapped } from './failures.js';
import { batch } from './proxies.js';

/** `wave-files/…`, or any ID: lists the `waves` folder. With `{file, name?, ticket?}` it gives that file's wave. */
export function waveFiles(input: unknown): Promise<WaveFileList | object> {
  const isListing = Object.keys(input ?? {}).length === 0;
  return unwrapped<object>(isListing ? batch.listWaveFiles() : batch.readWaveFile(input));
}
