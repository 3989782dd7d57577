// Records what this version stores, for later versions to open: `npm run record-fixtures`.
// The folder is named after the version, unless FIXTURE_NAME gives another name.
// Apart from signing as the console does, the recorder uses only the CLI and Temporal's client. So it can be copied into
// an older release and record its build.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/project.js';
import { fetchHistories, STORED, writeFixture } from './fixture.js';
import { Installation } from './installation.js';
import * as approvals from './scenarios/approvals.js';
import * as basics from './scenarios/basics.js';
import * as continuing from './scenarios/continuing.js';
import * as deploys from './scenarios/deploys.js';
import * as failures from './scenarios/failures.js';
import * as leftOpen from './scenarios/left-open.js';
import * as overlaps from './scenarios/overlaps.js';
import * as steering from './scenarios/steering.js';
import { situationsMissingFrom } from './situations.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const NAME = process.env.FIXTURE_NAME || version;
const TIMEOUT_MS = 20 * 60_000;

/** What stays open comes last, so that none of its timers fire before the server stops. */
const SCENARIOS = [basics, overlaps, steering, approvals, failures, deploys, continuing, leftOpen].flatMap(
  (subject) => subject.SCENARIOS,
);

test(`record ${NAME}`, { timeout: TIMEOUT_MS }, async ({ onTestFinished }) => {
  const refusal = 'A release keeps its fixtures. Raise the version, or set FIXTURE_NAME.';
  expect(existsSync(join(STORED, NAME)), refusal).toBe(false);
  const site = new Installation();
  onTestFinished(() => site.remove());
  await site.start();

  for (const scenario of SCENARIOS) {
    console.log(`Recording ${scenario.name}`);
    await scenario(site);
  }

  const histories = await fetchHistories(site.client);
  expect(situationsMissingFrom(histories)).toEqual([]);
  const types = Object.keys(await import('../../src/workflows/index.js'));
  expect(types.filter((type) => !histories.some((it) => it.type === type))).toEqual([]);
  await site.stop();
  writeFixture(NAME, histories, site.project.dir);
});
