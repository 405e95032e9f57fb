// npm run docs: writes the generated pages of the manual.
import { writeFileSync } from 'node:fs';
import { generatedPages } from './pages.ts';

for (const [file, text] of Object.entries(generatedPages())) writeFileSync(file, text);
