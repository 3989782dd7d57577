// Forms that change something. Each does so once, however often it is sent.
import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { MAX_REASON_LENGTH, type Once, type Reasoned } from '../../routes.js';
import { go } from '../address.js';
import { events, type Outcome } from '../api.js';
import { useShell } from '../context.js';

/** `crypto.randomUUID` is missing on a page that came over plain HTTP. */
export const newRequestId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** By the second click of a double click, another button may lie under the pointer. */
function firstClickOnly(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}

interface FormProps<T> {
  /** On the button that sends it. */
  verb: string;
  /** `fields` has the inputs that are not empty, by their names. */
  send: (common: Once & Reasoned, fields: Partial<Record<string, string>>) => Promise<Outcome<T>>;
  /** What to say afterwards, or where to go. */
  done?: string;
  leadsTo?: (answer: T) => string;
  /** What to say until it is answered. */
  meanwhile?: string;
  isDrastic?: boolean;
  disabled?: boolean;
  onClose?: () => void;
  children?: ComponentChildren;
}

export function ActionForm<T>(props: FormProps<T>): VNode {
  const { verb, send, done, leadsTo, meanwhile = 'Working…', isDrastic, disabled, onClose, children } = props;
  const { announce } = useShell();
  const [requestId] = useState(newRequestId);
  const [state, setState] = useState<{ isSent?: boolean; refusal?: string }>({});
  // State changes only with the next render, which two quick submits both come before.
  const isSent = useRef(false);

  async function submit(form: HTMLFormElement): Promise<void> {
    if (isSent.current || disabled) return;
    isSent.current = true;
    setState({ isSent: true });
    const fields: Partial<Record<string, string>> = {};
    new FormData(form).forEach((value, name) => (fields[name] = (value as string).trim() || undefined));
    const outcome = await send({ requestId, reason: fields.reason ?? '' }, fields);
    if (outcome.problem) {
      isSent.current = false;
      return setState({ refusal: outcome.problem.message });
    }
    if (done) announce(done);
    // Whoever has gone on to another view meanwhile stays there.
    if (leadsTo && form.isConnected) go(leadsTo(outcome.data));
    else events.dispatchEvent(new Event('changed'));
    onClose?.();
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void submit(event.currentTarget);
      }}
    >
      {children}
      {state.refusal && (
        <p class="callout bad" role="alert">
          {state.refusal}
        </p>
      )}
      <p class="actions">
        <button
          class={isDrastic ? 'primary drastic' : 'primary'}
          aria-disabled={state.isSent || disabled}
          onClick={firstClickOnly}
        >
          {verb}
        </button>
        {onClose && (
          <button type="button" onClick={({ detail }) => detail < 2 && onClose()}>
            {state.isSent ? 'Close' : 'Cancel'}
          </button>
        )}
        {state.isSent && <span class="note">{meanwhile}</span>}
      </p>
    </form>
  );
}

function Dialog<T>({ title, onClose, ...form }: FormProps<T> & { title: string }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {/* Closing it this way gives the focus back to the button that opened it. */}
      <ActionForm {...form} onClose={() => dialog.current?.close()} />
    </dialog>
  );
}

/** A button that asks before it acts. */
export function Action<T>({ label, ...dialog }: FormProps<T> & { label: string; title: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button onClick={({ detail }) => detail < 2 && setOpen(true)}>{label}…</button>
      {isOpen && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

export function Field({ name, label, hint }: { name: string; label: string; hint?: string }): VNode {
  return (
    <label>
      {label} <small>{hint}</small>
      <input name={name} autocomplete="off" spellcheck={false} />
    </label>
  );
}

export function Reason({ optional }: { optional?: boolean }): VNode {
  return (
    <label>
      Reason <small>{optional && 'Optional. '}It goes on record with your name.</small>
      <input name="reason" required={!optional} pattern=".*\S.*" maxLength={MAX_REASON_LENGTH} autocomplete="off" />
    </label>
  );
}

/** Shows anyone else why they are not offered what is inside. `to` is as in "to pause it". */
export function ForOperators({ to, children }: { to: string; children: ComponentChildren }): VNode {
  if (useShell().session.mayOperate) return <>{children}</>;
  return <p class="note">It takes an operator to {to}, and you are in none of the operators’ groups.</p>;
}
