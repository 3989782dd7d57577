// A client's retries, against a server that gives each call a set answer.
import { constants, createServer, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { openClient } from '../../src/platform/temporal/connection.js';
import { until } from '../support/project.js';

const DEADLINE_EXCEEDED = 4;
const NOT_FOUND = 5;
const RESOURCE_EXHAUSTED = 8;
const UNIMPLEMENTED = 12;
const UNAVAILABLE = 14;

function respond(stream: ServerHttp2Stream, code: number, message = '') {
  const status = { 'content-type': 'application/grpc', 'grpc-status': code, 'grpc-message': message };
  stream.respond({ ':status': 200, ...status }, { endStream: true });
}

async function serve(answer: (stream: ServerHttp2Stream, tries: number) => void) {
  let tries = 0;
  const server = createServer().on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (headers[':path']!.endsWith('DescribeNamespace')) answer(stream, ++tries);
    else respond(stream, UNIMPLEMENTED);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = await openClient({ options: { address }, namespace: 'default' } as any);
  onTestFinished(() => client.connection.close().finally(() => server.close()));
  const call = () => client.workflowService.describeNamespace({ namespace: 'default' }).catch((error) => error);
  return { client, call, tries: () => tries };
}

test('a retry that falls due after the connection has closed fails its call, and not the process', async () => {
  const { client, call, tries } = await serve((stream) => respond(stream, UNAVAILABLE));
  const result = call();
  await until(() => tries() > 1);
  await client.connection.close();
  expect(await result).toMatchObject({ details: 'Channel has been shut down' });
});

test('a call that the server resets ends as a timeout, and not as a cancellation', async () => {
  const { client, call } = await serve((stream) => stream.close(constants.NGHTTP2_CANCEL));
  expect(await client.withDeadline(Date.now() + 300, call)).toMatchObject({ code: DEADLINE_EXCEEDED });
});

test('a query to a busy workflow is sent again more often than the ten times of the SDK', async () => {
  const { call } = await serve((stream, tries) =>
    tries > 10 ? respond(stream, NOT_FOUND) : respond(stream, RESOURCE_EXHAUSTED, 'consistent query buffer is full'),
  );
  expect(await call()).toMatchObject({ code: NOT_FOUND });
});
