export async function writePage(_: unknown) {}
