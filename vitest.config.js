import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const MINUTE_MS = 60_000;
const project = (name, test) => ({ test: { name, hookTimeout: 10 * MINUTE_MS, ...test } });

/** These need no server, no root and no build. */
const QUICK = ['test/rules/**/*.test.ts', 'test/host-scripts/**/*.test.ts'];
const FLEET = ['test/lab/*.test.ts', 'test/chaos/*.test.ts'];

// On a clean checkout Vitest starts the largest files first. This one is small but slow, and would end up running alone.
const SLOW = /\/install\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

export default defineConfig({
  test: {
    // Most tests wait on servers and hosts, so two files overlap well even on two cores.
    maxWorkers: 2,
    sequence: { sequencer: SlowFirst },
    projects: [
      project('quick', { include: QUICK, testTimeout: MINUTE_MS }),
      project('unit', {
        include: ['test/**/*.test.ts'],
        exclude: [...QUICK, ...FLEET, 'test/cases/**', 'test/real/**'],
        testTimeout: 2 * MINUTE_MS,
      }),
      project('cases', { include: ['test/cases/**/*.test.ts'], testTimeout: 3 * MINUTE_MS }),
      project('record', { include: ['test/stored/record.ts'], testTimeout: 4 * MINUTE_MS }),
      project('fleet', { include: FLEET, testTimeout: 4 * MINUTE_MS }),
      project('real', {
        include: [
          'test/real/*.test.ts',
          'test/lab/rpm.test.ts',
          'test/lab/downgrades.test.ts',
          'test/lab/downloads.test.ts',
          'test/lab/scan.test.ts',
        ],
        env: { WAVELOCK_TEST_REAL: '1' },
        testTimeout: 40 * MINUTE_MS,
        hookTimeout: 40 * MINUTE_MS,
      }),
    ],
  },
});
