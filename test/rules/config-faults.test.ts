// What is said of a config that is faulty or missing.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { checkInventory } from '../../src/cli/doctor/config.js';
import { inventoryOf } from '../../src/hosts/inventory/index.js';
import { loadConfig } from '../../src/platform/config/load.js';

const dir = mkdtempSync(join(tmpdir(), 'wavelock-test-'));
const file = join(dir, 'wavelock.yaml');
afterAll(() => rmSync(dir, { recursive: true }));

test.each([
  [10, /:10: key9 is not a known key[^\n]*$/],
  [11, /:10: key9 [^\n]*\n[^\n]*wavelock\.yaml: and 1 more fault\.[^\n]*$/],
  [25, /:10: key9 [^\n]*\n[^\n]*wavelock\.yaml: and 15 more faults\.[^\n]*$/],
])('of %i faults, ten are shown and the rest are counted', (count, ending) => {
  writeFileSync(file, Array.from({ length: count }, (_, i) => `key${i}: 1\n`).join(''));
  expect(() => loadConfig(file)).toThrow(ending);
});

test('doctor points to init where there is no config, and else to the inventory key', () => {
  writeFileSync(file, '');
  const config = loadConfig(file);
  const check = () => checkInventory(config, inventoryOf(config));
  expect(check()).toMatchObject([{ ok: false, detail: expect.stringContaining('under "inventory"') }]);
  rmSync(file);
  expect(check()).toMatchObject([{ ok: false, detail: expect.stringContaining('Run "wavelock init"') }]);
});
