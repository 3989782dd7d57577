// Temporal's own variables and profiles, through a TLS proxy in front of the dev server.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '../support/project.js';
import { Site } from '../support/site.js';

const API_KEY = 'k3y-s3cret';
const GRPC_UNAUTHENTICATED = 16;
let site: Site;
let mutual: string;
let keyed: string;
const closers: (() => void)[] = [];
const path = (file: string) => join(site.dir, file);

function certify(name: string, ...args: string[]) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const signed = args.length > 0 ? ['-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'] : [];
  const all = ['req', '-x509', ...key, '-subj', `/CN=${name}`, '-out', `${name}.pem`, ...signed, ...args];
  execFileSync('openssl', all, { cwd: site.dir, stdio: 'pipe' });
}

/** Demands a client certificate, or else the API key, as Temporal Cloud does. */
async function proxy(requestCert: boolean) {
  const [ca, cert, key] = ['ca.pem', 'server.pem', 'server.key'].map((file) => readFileSync(path(file)));
  const server = createSecureServer({ ca, cert, key, requestCert, rejectUnauthorized: requestCert });
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (!requestCert && headers.authorization !== `Bearer ${API_KEY}`) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': GRPC_UNAUTHENTICATED };
      return stream.respond(refusal, { endStream: true });
    }
    const { authorization, ...forwarded } = headers;
    // A connection for each call: the server ends one that is kept, at a moment of its own choosing.
    const upstream = connect(`http://${site.server.address}`).on('error', () => stream.close());
    const call = stream.pipe(upstream.request({ ...forwarded, ':scheme': 'http' })).on('error', () => stream.close());
    let trailers = {};
    call.on('trailers', (it) => (trailers = it));
    call.on('response', (response) => {
      if (stream.closed) return;
      if ('grpc-status' in response) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      call.pipe(stream).on('wantTrailers', () => stream.sendTrailers(trailers));
    });
    stream.on('close', () => upstream.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close());
  return `127.0.0.1:${(server.address() as any).port}`;
}

beforeAll(async () => {
  site = await Site.create();
  certify('ca');
  certify('server', '-addext', 'subjectAltName=DNS:temporal.test');
  certify('client', '-addext', 'extendedKeyUsage=clientAuth');
  [mutual, keyed] = await Promise.all([proxy(true), proxy(false)]);
  site.write('wavelock.yaml', '');
});
afterAll(async () => {
  closers.forEach((close) => close());
  await site.close();
});

const trust = () => ({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: path('ca.pem'), TEMPORAL_TLS_SERVER_NAME: 'temporal.test' });
const identity = () => ({
  TEMPORAL_TLS_CLIENT_CERT_PATH: path('client.pem'),
  TEMPORAL_TLS_CLIENT_KEY_PATH: path('client.key'),
});
const profile = () => ({
  TEMPORAL_PROFILE: 'prod',
  TEMPORAL_CONFIG_FILE: site.write(
    'temporal.toml',
    `[profile.prod]\naddress = "${mutual}"\n[profile.prod.tls]\nserver_name = "temporal.test"\n` +
      `server_ca_cert_path = "${path('ca.pem')}"\n` +
      `client_cert_path = "${path('client.pem')}"\nclient_key_path = "${path('client.key')}"\n`,
  ),
});

test.concurrent.each([
  ['mutual TLS from variables', () => ({ TEMPORAL_ADDRESS: mutual, ...trust(), ...identity() })],
  ['mutual TLS from a profile', profile],
  ['an API key', () => ({ TEMPORAL_ADDRESS: keyed, TEMPORAL_API_KEY: API_KEY, ...trust() })],
  [
    'variables that CI has left empty',
    () => ({ TEMPORAL_ADDRESS: site.server.address, TEMPORAL_API_KEY: '', TEMPORAL_NAMESPACE: '' }),
  ],
])('the worker polls and the CLI sees it, with %s', async (_name, envOf) => {
  const env = envOf();
  const worker = await site.startWorker(env);
  const seen = async () => (await site.start(['doctor', '--no-hosts'], env).ended).stdout;
  await until(async () => (await seen()).includes(` ${worker.child.pid}@`), 120_000);
  worker.child.kill('SIGTERM');
  expect((await worker.ended).stderr).not.toContain(API_KEY);
});

test.concurrent.each([
  ['no client certificate', () => ({ TEMPORAL_ADDRESS: mutual, ...trust() }), 4, /cannot be reached/],
  ['a server that it cannot trust', () => ({ TEMPORAL_ADDRESS: mutual, ...identity() }), 4, /cannot be reached/],
  [
    'a wrong key',
    () => ({ TEMPORAL_ADDRESS: keyed, TEMPORAL_API_KEY: 'wrong-s3cret', ...trust() }),
    4,
    /UNAUTHENTICATED/,
  ],
  ['half a pair', () => ({ TEMPORAL_ADDRESS: mutual, TEMPORAL_TLS_CLIENT_CERT_PATH: path('client.pem') }), 2, /both/],
  [
    'a missing file',
    () => ({ TEMPORAL_ADDRESS: mutual, TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'absent.pem' }),
    2,
    /absent\.pem/,
  ],
  ['an unknown profile', () => ({ TEMPORAL_PROFILE: 'prdo' }), 2, /prdo/],
  ['a broken profile', () => ({ TEMPORAL_CONFIG_FILE: site.write('bad.toml', `api_key = "${API_KEY}\n`) }), 2, /TOML/],
])('the worker says why it cannot start with %s', async (_name, envOf, status, message) => {
  const { code, stderr } = await site.start(['worker'], envOf()).ended;
  expect([code, stderr]).toEqual([status, expect.stringMatching(message)]);
  expect(stderr).not.toContain('s3cret');
});
