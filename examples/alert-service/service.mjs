// Starts a wave, and pauses it when an alert fires.
//
//   node service.mjs NAME HOSTS PATCH [PORT]
//
// Point Alertmanager's webhook at the address that it prints. TEMPORAL_ADDRESS says where Temporal is.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Wavelock, WavelockError } from 'wavelock';

const [name, hosts, patch, port = '9099'] = process.argv.slice(2);
const wavelock = await Wavelock.connect();

try {
  await wavelock.startWave({ name, hosts, patches: [patch], parallel: 1, reboot: 'if-needed' });
} catch (error) {
  // This service was restarted, and the wave that it started has gone on without it.
  if (!(error instanceof WavelockError && error.type === 'Duplicate')) throw error;
}

const server = createServer(async (request, response) => {
  try {
    const { status, commonLabels } = await json(request);
    // Only a person resumes: an alert that clears does not say that the patch was innocent.
    if (status === 'firing') await wavelock.pauseWave(name, { by: 'alerts', reason: commonLabels?.alertname });
    response.end();
  } catch (error) {
    response.writeHead(error instanceof SyntaxError ? 400 : 503).end(error.message);
  }
}).listen(Number(port), '127.0.0.1');
await once(server, 'listening');
console.log(`Wave ${name} is running. Send alerts to http://127.0.0.1:${server.address().port}/`);

const report = await wavelock.waitForWave(name);
console.log(`Wave ${name}: ${report.status}`);
server.close();
await wavelock.close();
process.exitCode = report.status === 'succeeded' ? 0 : 1;
