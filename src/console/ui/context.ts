// What every view may need to know.
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Problem, Session } from '../documents.js';

export interface Shell {
  session: Session;
  /** What the top of the page says is down. */
  outage?: Problem;
  /** Says that an action was done. */
  announce: (text: string) => void;
}

export const ShellContext = createContext<Shell | undefined>(undefined);

export const useShell = (): Shell => useContext(ShellContext) as Shell;
