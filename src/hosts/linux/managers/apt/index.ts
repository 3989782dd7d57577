import type { PackageManager } from '../types.js';

const FINISH = 'run `dpkg --configure -a` and `apt-get -f install` on the host';

export const apt: PackageManager = {
  name: 'apt',
  scripts: ['apt/apt.sh', 'apt/plan.sh', 'apt/fixes.sh', 'apt/exclude.sh', 'apt/fetch.sh', 'apt/downgrade.sh'],
  advisories: /^(DSA|DLA|ELA|USN|LSN)-/i,
  family: 'deb',
  processes: ['apt', 'apt-get', 'aptitude', 'dpkg'],
  folders: ['/var/lib/dpkg', '/var/lib/apt/lists', '/var/cache/apt/archives'],
  reviewedLines: [
    '^(Preparing to unpack|Setting up|E: |dpkg: error processing )',
    '^ (dependency problems|.*(subprocess|script))',
  ],
  readingRunsManager: false,
  rerunsFailedScripts: true,
  flagsReboots: true,
  remedies: { halfInstalled: FINISH, failedScript: FINISH },
};
