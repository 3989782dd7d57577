/** Search attributes of type Keyword. Workflows carry those that the namespace has registered. */
export const SEARCH_ATTRIBUTES = { wave: 'WavelockWave', host: 'WavelockHost', patch: 'WavelockPatch' } as const;

/** So long can a wave be retried or rolled back, and its name is not used again. */
export const RETENTION_DAYS = 90;
