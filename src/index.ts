export { WavelockError } from './model/errors.js';
