// Writes the current schema, without descriptions, to baseline.graphqls. schema.test.js checks for breaking changes against it.
import { readFileSync, writeFileSync } from 'node:fs';
import { parse, print, visit } from 'graphql';

const schema = parse(readFileSync(new URL('../schema.graphqls', import.meta.url), 'utf8'));
const schemaWithoutDescriptions = visit(schema, { StringValue: (_, key) => (key === 'description' ? null : undefined) });
writeFileSync(new URL('baseline.graphqls', import.meta.url), `# Written by baseline.js.\n\n${print(schemaWithoutDescriptions)}\n`);
