import { createReadStream, existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { syncLimits } from '../../shared/contract/sync.ts';
import { badInput } from './exit-status.ts';
import type { Session } from './session.ts';

/** The whole of a file that a command names. `-` is standard input. */
export async function readInputFile(file: string, { io, signal }: Session): Promise<Buffer> {
  const path = resolve(io.cwd, file);
  if (file !== '-' && !existsSync(path)) throw badInput(`There is no file "${file}".`);
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of addAbortSignal(signal, file === '-' ? io.stdin : createReadStream(path))) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > syncLimits.fileBytes)
        throw badInput(`${file} has more than ${syncLimits.fileBytes} bytes; split it.`);
    }
  } finally {
    signal.throwIfAborted();
  }
  return Buffer.concat(chunks);
}
