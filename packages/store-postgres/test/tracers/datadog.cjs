// Preloaded, as an app would. The agent is the test's own mock.
require('dd-trace').init({
  url: process.env.MOCK_AGENT_URL,
  dbmPropagationMode: 'full',
  flushInterval: 100,
  startupLogs: false,
});
require('pg');
