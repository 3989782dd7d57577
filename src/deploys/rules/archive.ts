import { defineQuestion } from '../../records/rules/questions.js';
import type { DeployRun } from './deploy.js';

/** A service's requests that ended since then, newest first. `since` is in milliseconds from the epoch. */
export const deployRunsQuestion = defineQuestion<{ service: string; since: number }, DeployRun[]>('deploy-runs');
