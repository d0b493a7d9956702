// What a live site adds to JupyterLite's page: a line that says what Python is waiting for, and a download button.

const { openings, words } = JSON.parse(document.getElementById("flowlab-site")?.textContent ?? "");
const notice = Object.assign(document.createElement("div"), { id: "flowlab-notice", role: "status", hidden: true });
const button = Object.assign(document.createElement("button"), { id: "flowlab-download", hidden: true });
const reports = new Map(); // The latest from each kernel that is not ready.
let app, hasReported = false;

const openDocument = () => app?.shell.currentWidget?.context;

function show() {
  const path = openDocument()?.path ?? "";
  if (path) history.replaceState(history.state, "", `?path=${encodeURIComponent(path)}`); // What a reload opens.
  const folder = path.split("/")[0];
  const language = Object.hasOwn(openings, folder) ? folder : Object.keys(openings)[0];
  const said = words[language];
  const isAboutToLoad = !hasReported && path.endsWith(".ipynb");
  const report = isAboutToLoad ? { stage: "python", detail: "" } : [...reports.values()].at(-1);
  notice.lang = button.lang = language;
  notice.hidden = !report;
  notice.textContent = report ? `${said[report.stage]} ${report.detail}` : "";
  button.hidden = !path;
  button.textContent = said.download;
  button.title = said.download_tip;
}

// Each kernel is a worker, and JupyterLite passes on nothing of what it says while it loads.
globalThis.Worker = class extends Worker {
  constructor(url, options) {
    super(url, options);
    this.addEventListener("message", ({ data }) => {
      if (!data?.flowlab) return;
      hasReported = true;
      if (data.flowlab.stage === "ready") reports.delete(this);
      else reports.set(this, data.flowlab);
      show();
    });
  }

  terminate() {
    super.terminate();
    reports.delete(this);
    show();
  }
};

// Saves come every second. Two at once would look like somebody else's edit, and an edit during one would count as saved.
function saveInTurn(context) {
  if (!context || Object.hasOwn(context, "save")) return;
  const save = context.save.bind(context);
  let latest = Promise.resolve(), isEdited = false, isWaiting = false;
  context.model.contentChanged.connect(() => (isEdited = true));
  const next = async () => {
    isEdited = isWaiting = false;
    await save();
    if (isEdited) context.model.dirty = true;
  };
  context.save = () => {
    if (!isWaiting) latest = latest.then(next, next);
    isWaiting = true;
    return latest;
  };
}

function follow() {
  saveInTurn(openDocument());
  openDocument()?.pathChanged.connect(show);
  show();
}

button.addEventListener("click", async () => {
  const context = openDocument();
  if (context.model.dirty) await context.save();
  // `context.download()` would name the file by a random id, with no suffix.
  const href = await app.serviceManager.contents.getDownloadUrl(context.path);
  Object.assign(document.createElement("a"), { href, download: context.contentsModel.name }).click();
});
document.body.append(notice, button);

const waiting = setInterval(() => {
  app = Reflect.get(globalThis, "jupyterapp");
  if (!app) return;
  clearInterval(waiting);
  app.shell.currentChanged.connect(follow);
  follow();
}, 100);
