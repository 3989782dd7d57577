export const NOTIFY_EVENTS = ['started', 'succeeded', 'failed', 'stalled', 'aborted', 'approval', 'duplicate'] as const;
export type NotifyEvent = (typeof NOTIFY_EVENTS)[number];

/** Something that people may want to hear of. */
export interface Notice {
  /** Names the occurrence: one ID is announced once, and receivers can use it to drop a retry. */
  id: string;
  event: NotifyEvent;
  /** Plain text, which says by itself what happened and to what. */
  text: string;
  wave?: string;
  /** Of the wave, for a link to its details in Temporal's UI. */
  runId?: string;
  service?: string;
  /** The hosts that need a look, at most a hundred. */
  hosts?: string[];
}

export interface Delivery {
  notice: Notice;
  at: string;
  /** The name of the worker's variable that holds the URL. */
  urlEnv: string;
  /** Where a person can see more. The worker adds it as it posts, so it follows the config. */
  link?: string;
}
