// Each export is a workflow type, and its name is part of the public interface.
export { notify } from './notify.js';
export { deploy, inspectDeploy } from './deploy/deploy.js';
export { deployQueue } from './deploy/queue.js';
export { deployState } from './deploy/state.js';
export { recurringWave } from './recurring-wave.js';
export { clear } from './clear.js';
export { host } from './host/host.js';
export { limit } from './limit.js';
export { reconcile } from './reconcile.js';
export { claim } from './claim.js';
export { page } from './page.js';
export { plan } from './plan.js';
export { syncAdvisories } from './sync-advisories.js';
export { wave } from './wave/wave.js';
export { needsPerson } from './wave/flag.js';
export { waveFiles } from './wave-files.js';
export { lookUp } from './look-up.js';
export { rescan, scan } from './scan.js';
