// Compares each entry point's public types with its report in this folder. With --write, it updates the reports.
import { join } from 'node:path';
import { Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';
import { tempFolder } from '@txwire/testing';
import { PACKAGES, ROOT } from '../test/packaging/workspace.ts';

const write = process.argv.includes('--write');
const scratch = await tempFolder();
const silent = { default: { logLevel: ExtractorLogLevel.None } };
const changed: string[] = [];

for (const { folder, exports } of PACKAGES) {
  const projectFolder = join(ROOT, 'packages', folder);
  for (const [subpath, conditions] of Object.entries(exports)) {
    const source = conditions['txwire-source'];
    if (!source) continue;
    const reportFileName = subpath === '.' ? folder : `${folder}-${subpath.slice(2)}`;
    const entry = join(projectFolder, source.replace('src', 'dist').replace(/\.ts$/, '.d.ts'));
    const compilerOptions = { module: 'nodenext', target: 'es2023', types: ['node'], strict: true, skipLibCheck: true };
    const config = ExtractorConfig.prepare({
      configObject: {
        projectFolder,
        mainEntryPointFilePath: entry,
        newlineKind: 'lf',
        compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
        apiReport: {
          enabled: true,
          reportFileName,
          reportFolder: import.meta.dirname,
          reportTempFolder: scratch.path,
          includeForgottenExports: true,
        },
        messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
      },
      configObjectFullPath: undefined,
      packageJsonFullPath: join(projectFolder, 'package.json'),
    });
    const { apiReportChanged } = Extractor.invoke(config, {
      localBuild: write,
      printApiReportDiff: !write,
      messageCallback(message) {
        message.handled = message.messageId !== 'console-api-report-diff';
      },
    });
    if (apiReportChanged) changed.push(reportFileName);
  }
}

await scratch.remove();
if (changed.length === 0) console.log('The public API is as its reports say.');
else if (write) console.log(`Updated the reports of ${changed.join(', ')}.`);
else {
  console.error(`The public API of ${changed.join(', ')} has changed. If that is meant, run: pnpm api --write`);
  process.exitCode = 1;
}
