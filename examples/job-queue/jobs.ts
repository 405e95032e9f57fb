import { defineTopic } from 'headrace';
import * as z from 'zod';

const mail = z.object({ to: z.email(), subject: z.string() });

export const urgentMail = defineTopic('urgent-mail', mail);
export const bulkMail = defineTopic('bulk-mail', mail);
