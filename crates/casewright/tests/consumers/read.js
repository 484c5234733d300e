// Usage: read.js FORMAT FILE. Prints as JSON what an outside tool makes of the file, or fails if it is not valid.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';

import Ajv from 'ajv';
import Ajv04 from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import cobertura from 'cobertura-parse';
import { parse as parseJunit } from 'junit2json';
import { calculateMutationTestMetrics } from 'mutation-testing-metrics';
import { schema as strykerSchema } from 'mutation-testing-report-schema';

function valid(Validator, schema, text) {
  // One of SARIF's patterns is no Unicode regular expression.
  const validate = addFormats(new Validator({ strict: false, unicodeRegExp: false })).compile(schema);
  const value = JSON.parse(text);
  assert(validate(value), JSON.stringify(validate.errors));
  return value;
}

const readers = {
  cobertura: promisify(cobertura.parseContent),
  junit: parseJunit,
  sarif: (text) => valid(Ajv04, JSON.parse(readFileSync(new URL('node_modules/sarif-schema.json', import.meta.url))), text),
  stryker(text) {
    const { systemUnderTestMetrics } = calculateMutationTestMetrics(valid(Ajv, strykerSchema, text));
    const files = (result) => (result.file ? [result.file] : result.childResults.flatMap(files));
    const mutants = files(systemUnderTestMetrics).flatMap((file) => file.mutants);
    const shown = (mutant) => ({
      name: mutant.description,
      line: mutant.getMutatedLines(),
      killers: (mutant.killedByTests ?? []).map((test) => test.name),
    });
    return { ...systemUnderTestMetrics.metrics, mutants: mutants.map(shown) };
  },
};

const [format, file] = process.argv.slice(2);
console.log(JSON.stringify(await readers[format](readFileSync(file, 'utf8'))));
