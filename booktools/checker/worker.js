// Runs the package in Pyodide, away from the page, so that a long check can be stopped.
// It downloads every file itself, since Pyodide would neither report progress nor fail clearly.

class ConnectionLost extends Error {}
const overNetwork = fetch;
const connected = (promise) => promise.catch(() => Promise.reject(new ConnectionLost()));

async function request(name, options) {
  const response = await connected(overNetwork(new URL(name, import.meta.url), options));
  if (!response.ok) throw new Error(`${name.split("?")[0]} could not be loaded (${response.status}).`);
  return response;
}

// Each file's size and digest. The digest in its address keeps a cache from mixing two editions.
const listing = request("files.json", { cache: "no-cache" }).then((response) => connected(response.json()));

async function download(what, files) {
  const listed = await listing;
  const total = Object.keys(files).reduce((sum, name) => sum + listed[name].size, 0);
  let received = 0;
  const report = () => postMessage({ progress: `Loading ${what} (once only)…`, share: received / total });
  report();
  return Promise.all(
    Object.entries(files).map(async ([name, type]) => {
      const reader = (await request(`${name}?${listed[name].digest}`)).body.getReader();
      const chunks = [];
      for (let part; !(part = await connected(reader.read())).done; report()) {
        chunks.push(part.value);
        received += part.value.length;
      }
      const file = new Blob(chunks, { type });
      if (file.size !== listed[name].size) throw new ConnectionLost();
      return file;
    }),
  );
}

const bytes = async (file) => new Uint8Array(await file.arrayBuffer());

async function start() {
  const [loader, runtime, wasm, lock, standard, libraries, mlebook] = await download("the checker", {
    "pyodide/pyodide.mjs": "text/javascript",
    "pyodide/pyodide.asm.mjs": "text/javascript",
    "pyodide/pyodide.asm.wasm": "application/wasm",
    "pyodide/pyodide-lock.json": "application/json",
    "pyodide/python_stdlib.zip": "application/zip",
    "libraries.zip": "application/zip",
    "mlebook.zip": "application/zip",
  });
  postMessage({ progress: "Starting the checker…" });
  self.fetch = async (address) => new Response(String(address).endsWith(".wasm") ? wasm : standard); // all that it asks for
  const { loadPyodide } = await import(URL.createObjectURL(loader));
  const pyodide = await loadPyodide({
    indexURL: new URL("pyodide/", import.meta.url).href,
    createPyodideModule: (await import(URL.createObjectURL(runtime))).default,
    lockFileContents: await lock.text(),
  });
  pyodide.FS.writeFile("/libraries.zip", await bytes(libraries));
  pyodide.unpackArchive(await bytes(mlebook), "zip");
  pyodide.runPython("import sys; sys.path.append('/libraries.zip')");
  return pyodide;
}

async function addNumpy(pyodide) {
  const [numpy] = await download("NumPy", { "numpy.zip": "application/zip" });
  postMessage({ progress: "Starting NumPy…" });
  pyodide.unpackArchive(await bytes(numpy), "zip");
}

let started, numpyAdded;

// The page first has it prepare for a kind of check, so that the answer can still be changed during the wait.
onmessage = async ({ data: { prepare, question } }) => {
  try {
    const pyodide = await (started ??= start());
    if (prepare === "code") await (numpyAdded ??= addNumpy(pyodide));
    postMessage(question ? JSON.parse(pyodide.pyimport("in_browser").respond(JSON.stringify(question))) : { ready: true });
  } catch (error) {
    postMessage(error instanceof ConnectionLost ? { lost: true } : { failure: String(error.message).trim().split("\n").at(-1) });
  }
};
