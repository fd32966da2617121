// Preloaded, as an app would. It prints what became of the spans when the process ends.
const { PgInstrumentation } = require('@opentelemetry/instrumentation-pg');
const { NodeTracerProvider } = require('@opentelemetry/sdk-trace-node');

const spans = { started: 0, ended: 0, withBody: 0 };
const counter = {
  onStart: () => spans.started++,
  onEnd({ attributes }) {
    spans.ended++;
    if (JSON.stringify(attributes).includes('a secret body')) spans.withBody++;
  },
  forceFlush: async () => {},
  shutdown: async () => {},
};
const provider = new NodeTracerProvider({ spanProcessors: [counter] });
provider.register();
new PgInstrumentation({ addSqlCommenterCommentToQueries: true }).setTracerProvider(provider);
require('pg');
process.on('exit', () => console.log(`spans ${JSON.stringify(spans)}`));
