// The input of the `wave` workflow for a rollback. It names no package, so it can only undo what a wave has done.
import { z } from 'zod';
import { name, oneOrMore } from '../../platform/files/fields.js';

export const note = z.string().trim().min(1).max(300);

export const rollbackSchema = z.strictObject({
  name,
  rollback: z
    .strictObject({
      of: name,
      hosts: oneOrMore.optional(),
      reason: note.optional(),
      by: note.optional(),
      /** Ignores windows and freezes, if the config has `allowOverride`. */
      override: z.boolean().optional(),
    })
    .refine(({ override, reason }) => !override || reason !== undefined, {
      path: ['reason'],
      error: 'is required with an override',
    }),
});

export type RollbackInput = z.input<typeof rollbackSchema>;

export const isRollbackInput = (given: unknown): given is RollbackInput =>
  typeof given === 'object' && given !== null && 'rollback' in given;
