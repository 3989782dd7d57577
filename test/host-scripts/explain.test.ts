// The words for the codes that hosts answer with.
import { expect, test } from 'vitest';
import { explain } from '../../src/hosts/protocol/explain.js';

const words = (driver: string, reason: string) => explain(reason, { host: 'web1', driver, patch: 'fix' });

test.each([
  ['apt', 'broken a b', 'packages (a, b). To finish them, run `dpkg --configure -a` and `apt-get -f install` on the'],
  ['dnf', 'broken a', 'reinstall the package with dnf (`dnf remove --duplicates` after a cut upgrade), then'],
  ['zypper', 'broken a', 'reinstall the package with `zypper install --force`, then'],
  ['apt', 'script a', 'Remove the cause, run `dpkg --configure -a`'],
  ['dnf', 'script a', 'Remove the cause, reinstall the package if rpm lists the new version, then'],
  ['zypper', 'script a', 'Remove the cause, reinstall the package if rpm lists the new version, then'],
  ['apt', 'interrupted-killed', 'its job was killed. It is not tried again unasked: run `dpkg'],
  ['windows', 'interrupted-power', 'twice. It is not tried again unasked: check the host, then'],
  ['none', 'interrupted-killed', 'unasked: check the host, then'],
  ['none', 'no-driver', 'web1 has no apt, dnf or zypper. Use a command patch.'],
  [
    'apt',
    'gone a 3 2',
    'a=3 is in none of the repositories of web1 (the latest there is 2), so nothing of fix goes in',
  ],
  ['apt', 'gone a 3 0~', 'a=3 is in none of the repositories of web1, so nothing'],
  ['none', 'command-failed 0', 'exited 0, but its check still fails'],
  ['none', 'command-failed timeout', 'was killed at its timeout'],
  ['none', 'command-failed 7', 'of fix exited 7. Remove the cause'],
  ['none', 'despite-exit timeout', 'although the install command timed out.'],
  ['windows', 'not-offered 2', 'lacks security updates (2)'],
  ['apt', 'stale E: https://ops:hunter2@repo.example/a', 'refreshed: E: https://***@repo.example/a Repair'],
  ['apt', 'code-of-a-later-release and its text', 'code-of-a-later-release and its text'],
])('%s: %s', (driver, reason, expected) => {
  expect(words(driver, reason)).toContain(expected);
});

test("an unknown driver does not get another one's remedy", () => {
  expect(() => words('apk', 'broken a')).toThrow('"apk" is not a driver');
});
