// The files of the config's `waves` folder, as those know them who have only Temporal's address.

/** Names a file, and may replace two of its keys. */
export interface WaveFileRequest {
  /** Relative to the folder, such as `security.yaml`. */
  file: string;
  name?: string;
  ticket?: string | number;
}

/** What a file says, or else why it cannot be started. Long lists are cut short. */
export type WaveFileEntry =
  | { file: string; name: string; ticket?: string; hosts: string; patches: string; error?: undefined }
  | { file: string; error: string };

export interface WaveFileList {
  /** False if the config has no `waves`. */
  configured: boolean;
  files: WaveFileEntry[];
  /** How many more there are than one answer holds. They can still be named. */
  more: number;
}

export const namesFile = (input: unknown): input is { file: unknown; name?: unknown } =>
  typeof input === 'object' && input !== null && 'file' in input;
