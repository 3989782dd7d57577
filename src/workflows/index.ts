// Each export is a workflow type, and its name is part of the public interface.
export { notify } from './notify.js';
export { deploy, inspectDeploy } from './deploy.js';
export { deployQueue } from './deploy-queue.js';
export { deployState } from './deploy-state.js';
export { recurringWave } from './recurring-wave.js';
