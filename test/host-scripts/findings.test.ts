// What the judge makes of a package manager's answers. No test here leaves it a version to choose.
import { describe, expect, test } from 'vitest';
import { request } from '../support/host-clients.js';
import { deb, judge, rpm } from './support.js';

const has = (words: string) => expect.stringContaining(words);
const change = (name: string, to: string, more = {}) => ({ name, from: '1', to, ...more });

const SET = 'item 1 set security - 0 0 0 security -';
const FROZEN_SET = 'item 1 set security - 1 0 0 security -';
const PACKAGE = 'item 1 package a - 0 0 0 a -';
const NAMED_VERSION = 'item 1 package a 2 0 0 0 a -';
const A_AND_B = [deb('a', '1'), deb('b', '1')];

function find(records: string[], driver = 'apt') {
  const { answer, forShell } = judge(driver, records, 'before a job');
  const pins = forShell.find((line) => line.startsWith('pins'))!.slice('pins '.length);
  return { ...answer.finding(1, request('security')), pins };
}

describe('a plan is the dry run', () => {
  test.each([
    ['what it takes', ['take a 2'], { state: 'needed', packages: [change('a', '2')], pins: 'a=2' }],
    ['nothing', [], { state: 'present', packages: [] }],
    [
      'what it keeps back is listed, and not installed',
      ['take a 2', 'keep b 2 excluded'],
      { state: 'needed', packages: [change('a', '2'), change('b', '2', { held: 'excluded' })], pins: 'a=2' },
    ],
    ['only what it keeps back', ['keep b 2 phased'], { state: 'deferred', detail: has('phased rollout of b') }],
    [
      'a fix beyond the version that it takes',
      ['take a 2', 'keep a 3 priority'],
      { state: 'needed', packages: [change('a', '2'), change('a', '3', { held: 'priority' })], pins: 'a=2' },
    ],
    ['a fix that a later version brings along', ['take a 3', 'keep a 2 kept'], { packages: [change('a', '3')] }],
    ['a fix that the host has, or has no use for', ['keep a 1 kept', 'keep c 2 kept'], { state: 'present' }],
    [
      'a package that replaces another',
      ['take c 2 a'],
      { state: 'needed', packages: [{ name: 'c', from: null, to: '2', replaces: ['a'] }], pins: 'c=2' },
    ],
    [
      'a replacement that it keeps back',
      ['keep c 2 excluded a'],
      { state: 'deferred', detail: has('locked on the host: c') },
    ],
    ['no data', ['no-data no-repository'], { state: 'unsupported', detail: has('no enabled repository') }],
    ['a failure', ['unanswered E: broken'], { state: 'failed', detail: has('E: broken') }],
    ['an index that is not fresh', ['stale 404'], { state: 'failed', detail: has('could not be refreshed') }],
    ['work on a read-only system', ['take a 2', 'read-only'], { state: 'unsupported', detail: has('read-only') }],
  ])('%s', (_, records, expected) => {
    expect(find([...A_AND_B, SET, 'dry-run 1', ...records])).toMatchObject(expected);
  });

  test('each architecture of an rpm is a package of its own', () => {
    const installed = [rpm('c', '1-1'), rpm('c', '1-1', 'i686')];
    const dryRun = ['dry-run 1', 'take c:x86_64 0:2-1', 'keep c:i686 2-1 kept'];
    expect(find([...installed, SET, ...dryRun], 'dnf')).toMatchObject({ pins: 'c=2-1', detail: has('c:i686') });
  });
});

describe('a frozen version goes in only if the host still allows it', () => {
  const OFFERS = ['asked a', 'offer a 2 500'];
  test.each([
    ['the manager still takes it', ['take a 2'], { state: 'needed', pins: 'a=2' }],
    ['the manager goes further now', ['take a 3', ...OFFERS, 'offer a 3 500'], { state: 'needed', pins: 'a=2' }],
    ['a later one is from a better source', ['take a 3', ...OFFERS, 'offer a 3 900'], { state: 'deferred', pins: '' }],
    ['it is kept back now', ['keep a 2 excluded'], { state: 'deferred', detail: has('Excluded') }],
    ['it is no longer the candidate', [...OFFERS, 'candidate a 1'], { state: 'deferred', pins: '' }],
    ['it is gone', ['take a 3', 'asked a', 'offer a 3 500'], { state: 'failed', detail: has('a=2 is in none') }],
    ['the manager cannot say', ['no-offers E: broken'], { state: 'failed', pins: '' }],
  ])('%s', (_, records, expected) => {
    expect(find([...A_AND_B, FROZEN_SET, 'want 1 a 2 0 -', 'dry-run 1', ...records])).toMatchObject(expected);
  });

  test.each([
    ['goes in once its hold has ended', 'take a 2', { state: 'needed', pins: 'a=2' }],
    ['stays deferred until then', '', { state: 'deferred', detail: has('phased') }],
  ])('one that the plan listed as held %s', (_, record, expected) => {
    expect(find([...A_AND_B, FROZEN_SET, 'want 1 a 2 0 phased', 'dry-run 1', record])).toMatchObject(expected);
  });

  test('a list that version 0.1 froze stands for both architectures of an rpm', () => {
    const installed = [rpm('c', '1-1'), rpm('c', '1-1', 'i686')];
    const dryRun = ['dry-run 1', 'take c:x86_64 2-1', 'take c:i686 2-1'];
    expect(find([...installed, FROZEN_SET, 'want 1 c 2-1 0 -', ...dryRun], 'dnf').pins).toBe('c=2-1 c:i686=2-1');
  });

  test('updates that came out after the plan are counted, and fail nothing', () => {
    const records = [deb('a', '2'), deb('b', '1'), FROZEN_SET, 'want 1 a 2 0 -', 'dry-run 1', 'take a 3', 'take b 2'];
    expect(find(records)).toMatchObject({ state: 'present', newerUpdates: 2 });
  });

  test.each([
    ['fails', ['want 1 a 2 0 -', 'unanswered E: broken'], 'deferred'],
    ['has lost its repositories', ['want 1 a 2 0 -', 'no-data no-repository'], 'unsupported'],
    ['has an old index, and the list is empty', ['stale 404'], 'deferred'],
    ['has an old index, which has the list', ['want 1 a 2 0 -', 'stale 404'], 'present'],
    ['has a fixed release, and the list is empty', ['no-data frozen-release'], 'unsupported'],
    ['has a fixed release, all of which went in', ['want 1 a 2 0 -', 'no-data frozen-release'], 'present'],
  ])('if nothing on the list is missing, a set is met only on the manager’s word: it %s', (_, records, state) => {
    expect(find([deb('a', '2'), FROZEN_SET, 'dry-run 1', ...records]).state).toBe(state);
  });

  test.each([
    ['apt', `${deb('b', '1')} @101`, 'deferred'],
    ['apt', `${deb('b', '1')} @100`, 'present'],
    ['apt', `${deb('b', '1')} @`, 'present'],
    ['dnf', 'rpm b noarch 1 101', 'deferred'],
    ['dnf', 'rpm b noarch 1 100', 'present'],
  ])('on %s, a set frozen at 100 that is offered an update of "%s" is %s', (driver, row, state) => {
    expect(find([row, `${FROZEN_SET} 100`, 'dry-run 1', 'take b 2'], driver).state).toBe(state);
  });

  test.each([
    ['is replaced by a later one', ['take b 3', 'asked b', 'offer b 3 500']],
    ['is withdrawn', ['take b 1.5']],
  ])('a held version that %s holds up nothing else', (_, records) => {
    const list = [FROZEN_SET, 'want 1 a 2 0 -', 'want 1 b 2 0 held', 'dry-run 1', 'take a 2'];
    expect(find([...A_AND_B, ...list, ...records])).toMatchObject({ pins: 'a=2', detail: has('new plan') });
  });

  test('after a power loss, an update beyond the list may have been uncovered by the part that went in', () => {
    const job = [deb('a', '2'), deb('b', '1'), FROZEN_SET, 'want 1 a 2 0 -', 'repaired', 'dry-run 1', 'take b 2'];
    expect(judge('apt', job, 'after a job').answer.result(1, request('security')).outcome).toBe('deferred');
  });

  test('an update that our own install brought to light is not met, now or at the next look', () => {
    const frozen = [FROZEN_SET, 'want 1 a 2 0 -'];
    const job = [...A_AND_B, 'snapshot', deb('a', '2'), deb('b', '1'), ...frozen, 'share 1 a 1', 'tried 1'];
    const dryRuns = ['dry-run 1', 'take a 2', 'dry-run 1 again', 'take b 2'];
    const { answer, forShell } = judge('apt', [...job, ...dryRuns], 'after a job');
    expect(answer.result(1, request('security'))).toMatchObject({
      outcome: 'deferred',
      detail: has('b came to light'),
    });
    expect(forShell).toContain('uncover b 2');
    const later = [deb('a', '2'), deb('b', '1'), ...frozen, 'uncovered b 2', 'dry-run 1', 'take b 2'];
    expect(find(later).state).toBe('deferred');
  });
});

describe('a package that the wave names', () => {
  test.each([
    ['takes what the manager takes, and nothing else', ['take a 2', 'take b 2'], { state: 'needed', pins: 'a=2' }],
    ['follows its replacement', ['take c 2 a'], { state: 'needed', pins: 'c=2' }],
    ['is up to date if a repository has it', ['asked a', 'offer a 1 500'], { state: 'present' }],
    ['or if its update has gone in meanwhile', ['take a 1'], { state: 'present' }],
    ['is not, if none has', ['asked a'], { state: 'unsupported', detail: has('No repository') }],
    ['nor if the index is not fresh', ['stale 404', 'asked a', 'offer a 1 500'], { state: 'failed' }],
  ])('%s', (_, records, expected) => {
    expect(find([...A_AND_B, PACKAGE, 'dry-run packages', ...records])).toMatchObject(expected);
  });

  test.each([
    ['outranks a priority', [deb('a', '1'), 'candidate a 1', 'withheld a 2 priority'], { pins: 'a=2' }],
    ['outranks phasing', [deb('a', '1'), 'withheld a 2 phased'], { pins: 'a=2' }],
    ['yields to an exclude', [deb('a', '1'), 'withheld a 2 excluded'], { state: 'deferred', pins: '' }],
    ['yields to a hold', ['dpkg a all hold ok installed 1'], { state: 'deferred', pins: '' }],
    [
      'leaves a newer one, and says so',
      [deb('a', '3')],
      { state: 'present', detail: has('3, which is newer and stays') },
    ],
  ])('with a version, it %s', (_, records, expected) => {
    expect(find([NAMED_VERSION, 'asked a', 'offer a 2 -1', ...records])).toMatchObject(expected);
  });
});

test('of a list that the manager refuses, only what its own upgrade keeps back is deferred', () => {
  const list = [FROZEN_SET, 'want 1 a 2 0 -', 'want 1 b 2 0 -', 'dry-run 1', 'objection 1 b needs c'];
  const offers = ['asked a b', 'offer a 2 500', 'offer b 2 500', 'candidate a 2', 'candidate b 2'];
  expect(find([...A_AND_B, ...list, 'dry-run all', 'take a 2', 'keep b 2 kept', ...offers])).toMatchObject({
    state: 'needed',
    pins: 'a=2',
    detail: has('Kept back'),
  });
});
