import { ApplicationFailure, TemporalFailure } from '@temporalio/workflow';

/** Fails with an activity's or child's own failure, so that Temporal's UI and CLI show the reason first. */
export async function unwrapped<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof TemporalFailure && error.cause instanceof ApplicationFailure ? error.cause : error;
  }
}
