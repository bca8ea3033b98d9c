import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildClientSchema, buildSchema, findBreakingChanges, getIntrospectionQuery, parse, validate } from 'graphql';
import { executeQuery, repositoryRoot, startFoyer } from './foyer.js';
import { buildTimeoutMs } from './wait.js';

const readRepositoryFile = (...path) => readFileSync(join(repositoryRoot, ...path), 'utf8');
const schema = buildSchema(readRepositoryFile('schema.graphqls'));
const operations = parse(readdirSync(join(repositoryRoot, 'examples/operations')).map((name) => readRepositoryFile('examples/operations', name)).join('\n'));

test('the schema has no breaking change from baseline.graphqls', () => {
  assert.deepEqual(findBreakingChanges(buildSchema(readRepositoryFile('e2e/baseline.graphqls')), schema), []);
});

test('the example operations validate against the schema file and the introspected schema', async (t) => {
  const foyer = await startFoyer();
  t.after(foyer.stop);
  assert.deepEqual(validate(schema, operations), []);
  assert.deepEqual(validate(buildClientSchema(await executeQuery(foyer, '', getIntrospectionQuery())), operations), []);
});

test('the generators emit a Swift class and a Java class for each operation', (t) => {
  const outputDirectory = mkdtempSync(join(tmpdir(), 'foyer-mobile-'));
  t.after(() => rmSync(outputDirectory, { recursive: true }));
  execFileSync('node', [join(repositoryRoot, 'e2e/mobile/generate.js'), outputDirectory], { timeout: buildTimeoutMs });

  const swiftSource = readFileSync(join(outputDirectory, 'API.swift'), 'utf8');
  for (const { name, operation } of operations.definitions.filter(({ operation }) => operation)) {
    const operationType = operation[0].toUpperCase() + operation.slice(1);
    const className = name.value + operationType;
    assert.ok(swiftSource.includes(`class ${className}: GraphQL${operationType}`), className);
    assert.match(readFileSync(join(outputDirectory, 'foyer', `${className}.java`), 'utf8'), new RegExp(`class ${className} implements ${operationType}<`));
  }
});
