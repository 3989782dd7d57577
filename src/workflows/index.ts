// Each export is a workflow type, and its name is part of the public interface.
export { notify } from './notify.js';
