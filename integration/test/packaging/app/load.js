// Prints, for each entry point, the exports that are one and the same through `require` and `import`.
async function main(entries) {
  const names = {};
  for (const entry of entries) {
    const [required, imported] = [require(entry), await import(entry)];
    names[entry] = Object.keys(required).filter((name) => required[name] === imported[name]);
  }
  console.log(JSON.stringify(names));
}

main(process.argv.slice(2));
