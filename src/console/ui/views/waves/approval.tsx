// The two approvals, each with what it covers in view: a ring's gate, and a frozen plan under four eyes.
import type { ComponentChildren, VNode } from 'preact';
import { REBOOT_FORECASTS } from '../../../../patching/report/plan/effects.js';
import { few, plural } from '../../../../patching/report/words.js';
import type { Approval, Review, Wave } from '../../../documents.js';
import { call, type Reading, SLOW_MS, useAnswer } from '../../api.js';
import { ActionForm, ForOperators, Reason } from '../../parts/action.js';
import { Loaded } from '../../parts/loaded.js';
import { Table } from '../../parts/table.js';
import { Chips, Facts, HostLinks, Log } from '../../parts/text.js';
import { Entries, OutcomeTotals, Packages } from './parts.js';

function Ahead({ review }: { review: Review }): VNode {
  const { next, patches, packages, morePackages, unlisted, mayReboot, expectedToReboot } = review;
  return (
    <>
      <p>
        <b>{few(patches, 12) || 'No patch'}</b> on {plural(next.hosts, 'host')}
        {next.hosts > 0 && ': '}
        <HostLinks {...next} />.
      </p>
      {expectedToReboot.hosts > 0 && (
        <p>
          <Chips labels={[REBOOT_FORECASTS.expected]} />
          <HostLinks {...expectedToReboot} />.
        </p>
      )}
      {mayReboot.hosts === 0 && <p>This wave reboots none of them.</p>}
      {mayReboot.hosts > expectedToReboot.hosts && (
        <p>
          <Chips labels={[REBOOT_FORECASTS.possible]} />
          {plural(mayReboot.hosts - expectedToReboot.hosts, expectedToReboot.hosts > 0 ? 'other host' : 'host')}, if
          they need it afterwards.
        </p>
      )}
      <Packages packages={packages} more={morePackages} />
      {unlisted.hosts > 0 && (
        <p class="note">
          No list of packages is known for <HostLinks {...unlisted} />: the patch is a command, or the host is asked at
          its turn.
        </p>
      )}
    </>
  );
}

/** Nothing can be approved until what it covers is shown. */
function Panel(props: {
  title: string;
  reading: Reading<Review>;
  children: (review: Review) => ComponentChildren;
}): VNode {
  return (
    <section class="panel" aria-label={props.title}>
      <h2>{props.title}</h2>
      <Loaded reading={props.reading} what="what the approval covers">
        {props.children}
      </Loaded>
    </section>
  );
}

export function GateApproval({ wave, ring }: { wave: Wave; ring: number }): VNode {
  const params = { name: wave.wave };
  const reading = useAnswer('review', params, { ring }, SLOW_MS);
  return (
    <Panel title={`Ring ${ring} waits for an approval`} reading={reading}>
      {({ attempt = '', ...review }) => (
        <>
          <h3>So far</h3>
          {review.before.map((it) => (
            <div class="so-far">
              Ring {it.ring}, {plural(it.hosts, 'host')}:
              <OutcomeTotals wave={wave.wave} ring={it.ring} totals={it.totals} rollbackOf={wave.rollbackOf} />
            </div>
          ))}
          {review.before.length > 0 && review.troubles.length === 0 && (
            <p>None of those hosts has failed, was found unhealthy or owes a reboot.</p>
          )}
          <Entries entries={review.troubles} />
          {review.before.length === 0 && <p>This is the first ring, so no host has tried the patches yet.</p>}
          <h3>Next, in ring {ring}</h3>
          <Ahead review={review} />
          <ForOperators to="open this gate">
            <ActionForm
              verb={`Approve ring ${ring}`}
              done={`Ring ${ring} is approved.`}
              disabled={reading.stale}
              send={({ requestId }, { reason }) => call('approveGate', params, { requestId, reason, ring, attempt })}
            >
              <Reason optional />
            </ActionForm>
          </ForOperators>
        </>
      )}
    </Panel>
  );
}

/** The approval names the plan that was shown, so it cannot count for another. */
function Signature(props: { name: string; frozen: NonNullable<Review['frozen']>; disabled?: boolean }): VNode {
  const { name, frozen, disabled } = props;
  const { chain, digest } = frozen;
  return (
    <ActionForm
      verb="Approve this plan"
      done="Your approval of the plan is on record."
      disabled={disabled}
      send={({ requestId }, { reason }) => call('approvePlan', { name }, { requestId, reason, chain, digest })}
    >
      <Reason optional />
    </ActionForm>
  );
}

export function PlanApproval({ name, approval: { groups, whyNot } }: { name: string; approval: Approval }): VNode {
  const reading = useAnswer('review', { name }, {}, SLOW_MS);
  return (
    <Panel title="The plan waits for a second pair of eyes" reading={reading}>
      {({ frozen, ...review }) => (
        <>
          <p>Nothing is claimed, downloaded or installed on the hosts that need this approval until it is given.</p>
          {groups.some(({ needed }) => needed > 1) && (
            <p>It takes two members, since no sign-in has proven who asked for this wave.</p>
          )}
          <Table
            rows={groups}
            columns={{
              Group: ({ group }) => group,
              Approvals: ({ needed, approvedBy }) => `${approvedBy.length} of ${needed}`,
              'Approved by': ({ approvedBy }) => approvedBy.join(', '),
            }}
          />
          <h3>The frozen plan</h3>
          <Ahead review={review} />
          {frozen && (
            <>
              <Facts facts={{ 'An approval is bound to this digest': <code>{frozen.digest}</code> }} />
              <h3>The wave as it was written</h3>
              <Log text={frozen.asWritten} />
              {whyNot ? (
                <p class="callout quiet">{whyNot}</p>
              ) : (
                <Signature key={frozen.digest} name={name} frozen={frozen} disabled={reading.stale} />
              )}
            </>
          )}
        </>
      )}
    </Panel>
  );
}
