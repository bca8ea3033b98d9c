// Generates Swift and Android code for examples/operations. Usage: node generate.js OUTPUT_DIRECTORY
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

// Loaded as CommonJS, so that all three use the same instance of the graphql module.
const require = createRequire(import.meta.url);
const { parse } = require('graphql');
const { codegen } = require('@graphql-codegen/core');
const android = require('@graphql-codegen/java-apollo-android');

const outputDirectory = resolve(process.argv[2]);
const schemaPath = '../../schema.graphqls';
const operationsDirectory = '../../examples/operations';
process.chdir(import.meta.dirname);
mkdirSync(outputDirectory, { recursive: true });

execFileSync(
  'node_modules/.bin/apollo',
  ['codegen:generate', '--target=swift', `--localSchemaFile=${schemaPath}`, `--includes=${operationsDirectory}/*.graphql`, '--passthroughCustomScalars', join(outputDirectory, 'API.swift')],
  { stdio: 'inherit', env: { ...process.env, APOLLO_SKIP_NEW_VERSION_CHECK: 'true' } },
);

const parseFile = (path) => parse(readFileSync(path, 'utf8'));
const files = android.preset.buildGeneratesSection({
  baseOutputDir: outputDirectory,
  schema: parseFile(schemaPath),
  documents: readdirSync(operationsDirectory).map((name) => ({ document: parseFile(join(operationsDirectory, name)) })),
  plugins: [{ android: {} }],
  pluginMap: { android },
  config: { package: 'foyer', typePackage: 'foyer.type', fragmentPackage: 'foyer.fragment' },
});
for (const file of files) {
  mkdirSync(dirname(file.filename), { recursive: true });
  writeFileSync(file.filename, await codegen(file));
}
