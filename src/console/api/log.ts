// The console's log, in the form of the worker's.
export type Log = (level: 'INFO' | 'WARN' | 'ERROR', message: string, fields?: object) => void;

export const log: Log = (level, message, fields) =>
  console.error(JSON.stringify({ time: new Date().toISOString(), level, message, ...fields }));
