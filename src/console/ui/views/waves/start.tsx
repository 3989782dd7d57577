// The first step of a start: choosing a file of the `waves` folder.
import type { VNode } from 'preact';
import { plural } from '../../../../patching/report/words.js';
import type { WaveFileList } from '../../../documents.js';
import { PATHS } from '../../address.js';
import { call, SLOW_MS, useAnswer } from '../../api.js';
import { ActionForm, Field, ForOperators } from '../../parts/action.js';
import { Loaded } from '../../parts/loaded.js';
import { Empty, Heading } from '../../parts/text.js';

function Files({ configured, files, more }: WaveFileList): VNode {
  if (!configured) {
    return (
      <Empty>
        Waves start from files. Put yours in a folder, and name it in wavelock.yaml: <code>waves: waves</code>
      </Empty>
    );
  }
  if (files.length === 0) return <Empty>The config’s waves folder has no wave files.</Empty>;
  return (
    <ActionForm
      verb="Show its plan"
      send={({ requestId }, { file = '', name, ticket }) => call('planWave', {}, { requestId, file, name, ticket })}
      leadsTo={({ id }) => PATHS.plan(id)}
    >
      <fieldset>
        <legend>Choose a file. Next you read its plan, and nothing changes until you confirm that.</legend>
        {files.map((it) => (
          <label key={it.file} class="option">
            <input type="radio" name="file" value={it.file} required disabled={it.error !== undefined} />
            <span>
              <b>{it.file}</b>{' '}
              {it.error === undefined ? (
                <small>
                  {it.name}: {it.patches || 'no patch'} on {it.hosts} {it.ticket && `(${it.ticket})`}
                </small>
              ) : (
                <span class="fault">{it.error}</span>
              )}
            </span>
          </label>
        ))}
        {more > 0 && <p class="note">The folder has {plural(more, 'more file')}, which only the CLI can start.</p>}
      </fieldset>
      <Field name="name" label="Name" hint="Optional. A name that has succeeded cannot run again." />
      <Field name="ticket" label="Ticket" hint="Optional. It takes the place of the file’s." />
    </ActionForm>
  );
}

export function StartView(): VNode {
  const reading = useAnswer('waveFiles', {}, {}, SLOW_MS);
  return (
    <>
      <Heading title="Start a wave" />
      <ForOperators to="start a wave">
        <Loaded reading={reading} what="the wave files">
          {(list) => <Files {...list} />}
        </Loaded>
      </ForOperators>
    </>
  );
}
