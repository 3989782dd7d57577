// Clients have only Temporal's address, so they put their questions to a worker, with the `lookUp` workflow.

/** Names a question, for the client that asks and the worker that answers. Both types must be plain JSON. */
export interface Question<Input, Answer> {
  name: string;
  /** Never set: it only carries the types. */
  types?: (input: Input) => Answer;
}

export const defineQuestion = <Input, Answer>(name: string): Question<Input, Answer> => ({ name });

/** With `ifKept`, a site without records answers with no pages, and not with an error. */
export type LookUp = { question: string; input: unknown; ifKept?: boolean } | { answer: string; page: number };

/** A piece of an answer's JSON, compressed and in base64. */
export interface AnswerPage {
  answer: string;
  pages: number;
  body: string;
}
