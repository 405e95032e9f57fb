import { promisify } from 'node:util';
import {
  type BrotliOptions,
  brotliCompress,
  brotliCompressSync,
  brotliDecompress,
  brotliDecompressSync,
  constants,
  crc32,
} from 'node:zlib';
import { HeadraceError } from '../contract/errors.ts';
import type { Envelope } from './message.ts';

/*
 * A batch is one byte for its codec, four for its plain length, four for a CRC-32 of the rest, and then, through that
 * codec: four bytes for the length of the table, the table as JSON, and the bodies end to end. Brotli has no checksum,
 * and nor has a ranged read of S3 or a file in a data folder.
 */
const PLAIN = 0;
const BROTLI = 1;
/** Added to the codec if a message expires. Release 0.1.0 would ignore the expiry, and this makes it refuse the batch. */
const HAS_EXPIRY = 2;
const CHECKSUM_AT = 5;
const FRAME_BYTES = 9;

/** Smaller batches are compressed synchronously and harder, because each kilobyte of an item costs a write unit. */
const SMALL_BYTES = 64 * 1024;
/** Events repeat each other closely, and a wider window costs memory and time for little. */
const WINDOW_BITS = 17;
const MAX_PLAIN_BYTES = 256 * 1024 * 1024;

type Row = [index: number, bodyBytes: number, binary: 0 | 1, rest?: Omit<Envelope, 'index' | 'body' | 'binary'>];

const compress = promisify(brotliCompress);
const decompress = promisify(brotliDecompress);

function rowOf({ index, body, binary, key, tag, headers, partition, origin, id, expiresAt }: Envelope): Row {
  const row: Row = [index, body.length, binary ? 1 : 0];
  if ((key ?? tag ?? headers ?? partition ?? origin ?? id ?? expiresAt) !== undefined)
    row.push({ key, tag, headers, partition, origin, id, expiresAt });
  return row;
}

export async function encodeBatch(envelopes: readonly Envelope[]): Promise<Buffer> {
  const table = Buffer.from(JSON.stringify(envelopes.map(rowOf)));
  const tableLength = Buffer.allocUnsafe(4);
  tableLength.writeUInt32BE(table.length);
  const plain = Buffer.concat([tableLength, table, ...envelopes.map(({ body }) => body)]);
  const small = plain.length < SMALL_BYTES;
  const options: BrotliOptions = {
    chunkSize: (plain.length >> 1) + constants.Z_MIN_CHUNK,
    params: { [constants.BROTLI_PARAM_QUALITY]: small ? 4 : 1, [constants.BROTLI_PARAM_LGWIN]: WINDOW_BITS },
  };
  const packed = small ? brotliCompressSync(plain, options) : await compress(plain, options);
  const shrank = packed.length < plain.length;
  const frame = Buffer.allocUnsafe(FRAME_BYTES);
  frame[0] = (shrank ? BROTLI : PLAIN) | (envelopes.some(({ expiresAt }) => expiresAt !== undefined) ? HAS_EXPIRY : 0);
  frame.writeUInt32BE(plain.length, 1);
  const content = shrank ? packed : plain;
  frame.writeUInt32BE(crc32(content), CHECKSUM_AT);
  return Buffer.concat([frame, content]);
}

/** The size of an encoded batch once it is decoded. */
export function plainBytes(batch: Buffer): number {
  return batch.readUInt32BE(1);
}

/** The bodies are views of one buffer. */
export async function decodeBatch(batch: Buffer): Promise<Envelope[]> {
  try {
    const plain = await unpack(batch);
    let position = 4 + plain.readUInt32BE(0);
    const rows: Row[] = JSON.parse(plain.toString('utf8', 4, position));
    const envelopes = rows.map(([index, bodyBytes, binary, rest]): Envelope => {
      position += bodyBytes;
      const envelope = { index, body: plain.subarray(position - bodyBytes, position), binary: binary === 1 };
      return rest ? { ...envelope, ...rest } : envelope;
    });
    if (position !== plainBytes(batch) || position !== plain.length) throw new Error('its lengths disagree');
    return envelopes;
  } catch (cause) {
    throw new HeadraceError('internal', 'A stored batch is damaged.', { cause });
  }
}

async function unpack(batch: Buffer): Promise<Buffer> {
  const length = plainBytes(batch);
  const content = batch.subarray(FRAME_BYTES);
  if (crc32(content) !== batch.readUInt32BE(CHECKSUM_AT)) throw new Error('its checksum fails');
  const codec = batch.readUInt8(0) & ~HAS_EXPIRY;
  if (codec === PLAIN) return content;
  if (codec !== BROTLI || length > MAX_PLAIN_BYTES) throw new Error('its frame is unknown');
  const options = { chunkSize: length + constants.Z_MIN_CHUNK, maxOutputLength: length };
  return length < SMALL_BYTES ? brotliDecompressSync(content, options) : decompress(content, options);
}
