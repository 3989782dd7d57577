// Reads from a stored history's events what happened in that run.
import type { StoredHistory } from './fixture.js';

interface Step {
  kind: 'signal' | 'update' | 'activity' | 'patch';
  name: string;
  /** The first argument of a signal or an accepted update, or the result of an activity. */
  value: any;
}

function firstValue(container?: { payloads?: { data?: string }[] }) {
  const data = container?.payloads?.[0]?.data;
  return data ? JSON.parse(Buffer.from(data, 'base64').toString()) : undefined;
}

function stepOf(event: any, events: any[]): Step | undefined {
  const signal = event.workflowExecutionSignaledEventAttributes;
  if (signal) return { kind: 'signal', name: signal.signalName, value: firstValue(signal.input) };

  const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest.input;
  if (update) return { kind: 'update', name: update.name, value: firstValue(update.args) };

  const completed = event.activityTaskCompletedEventAttributes;
  if (completed) {
    const scheduled = events.find((it) => it.eventId === completed.scheduledEventId);
    const { name } = scheduled.activityTaskScheduledEventAttributes.activityType;
    return { kind: 'activity', name, value: firstValue(completed.result) };
  }

  const marker = event.markerRecordedEventAttributes;
  if (marker?.markerName === 'core_local_activity') {
    const name = firstValue(marker.details.data).activity_type;
    return { kind: 'activity', name, value: firstValue(marker.details.result) };
  }
  if (marker?.markerName === 'core_patch') {
    return { kind: 'patch', name: firstValue(marker.details['patch-data']).id, value: undefined };
  }
  return undefined;
}

export class Run {
  readonly type: string;
  readonly input: any;
  /** It took over from a run that continued as new. */
  readonly isContinuation: boolean;
  readonly continuesAsNew: boolean;
  readonly isCancelled: boolean;
  /** In the order of the history. */
  readonly steps: Step[];

  constructor({ type, history: { events } }: StoredHistory) {
    const started = events[0].workflowExecutionStartedEventAttributes;
    this.type = type;
    this.input = firstValue(started.input);
    this.isContinuation = Boolean(started.continuedExecutionRunId);
    this.continuesAsNew = events.some((it) => it.workflowExecutionContinuedAsNewEventAttributes);
    this.isCancelled = events.some((it) => it.workflowExecutionCanceledEventAttributes);
    this.steps = events.flatMap((event) => stepOf(event, events) ?? []);
  }

  gotSignal(name: string, check?: (message: any) => unknown) {
    return this.has('signal', name, check);
  }

  acceptedUpdate(name: string) {
    return this.has('update', name);
  }

  /** A local activity counts too. */
  ran(activity: string, check?: (result: any) => unknown) {
    return this.has('activity', activity, check);
  }

  isPatched(id: string) {
    return this.has('patch', id);
  }

  private has(kind: Step['kind'], name: string, check: (value: any) => unknown = () => true) {
    return this.steps.some((step) => step.kind === kind && step.name === name && check(step.value));
  }
}
