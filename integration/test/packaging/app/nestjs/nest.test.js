for (const [title, scenario] of Object.entries(require('./scenarios.js').scenarios)) test(title, scenario, 50_000);
