import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { compareDeb } from '../../src/patching/advisories/versions.js';
import { ourOrder, versionPairs } from '../support/versions.js';

const ordered = (pairs: string[][]) => pairs.map(([a, b]) => `${a} ${b} ${compareDeb(a!, b!)}\n`).join('');

test('versions are ordered as dpkg orders them', () => {
  const pairs = versionPairs('deb', 200);
  const script = `while read -r a b; do
    if dpkg --compare-versions $a lt $b; then o=-1; elif dpkg --compare-versions $a eq $b; then o=0; else o=1; fi
    echo $a $b $o; done`;
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  expect(ordered(pairs)).toBe(execFileSync('sh', ['-c', script], { input, encoding: 'utf8' }));
});

test('the worker and the hosts agree on the order', () => {
  const pairs = versionPairs('deb', 5000);
  expect(ordered(pairs)).toBe(ourOrder('deb', pairs).replaceAll(' -0\n', ' 0\n'));
});
