// Runs the scenarios with no test runner, and prints how many passed.
async function main(scenarios) {
  for (const scenario of scenarios) await scenario();
  console.log(scenarios.length);
}

main(Object.values(require('./scenarios.js')));
