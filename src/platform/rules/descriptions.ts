// Temporal's UI offers every signal, query and update that a workflow handles, each with its description.

/** The options of a handler whose message only wavelock itself sends. */
export const internal = (purpose: string): { description: string } => ({
  description: `Internal, not for people. ${purpose}`,
});
