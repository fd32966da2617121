// NestJS 12 has only ES modules, which Jest cannot require on this Node unless something transforms them.
const { pathToFileURL } = require('node:url');
const { transformSync } = require('esbuild');

exports.process = (source, path) => ({
  code: transformSync(source, {
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(path).href) },
  }).code,
});
