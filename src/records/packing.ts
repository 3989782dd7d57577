// A large document as short text, which both databases and a payload can hold.
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompressSync, constants } from 'node:zlib';

/** Hosts are much alike, so a long window gains more than a slow search. */
const PACKING = { params: { [constants.BROTLI_PARAM_QUALITY]: 3, [constants.BROTLI_PARAM_LGWIN]: 24 } };

export async function pack(value: unknown): Promise<string> {
  return (await promisify(brotliCompress)(JSON.stringify({ value }), PACKING)).toString('base64');
}

export function unpack<T>(text: string): T {
  return (JSON.parse(brotliDecompressSync(Buffer.from(text, 'base64')).toString()) as { value: T }).value;
}
