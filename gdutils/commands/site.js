// Runs in the site's page. JupyterLite has no setting for any of these things.
(function whenJupyterExists() {
  const app = window.jupyterapp;
  if (!app) return setTimeout(whenJupyterExists, 20);
  keepPictures(app.serviceManager.contents);
  app.docRegistry.addWidgetExtension("Notebook", { createNew: (_, context) => saveInTurn(context) });
  app.started.then(() => startPythonEarly(app.serviceManager));
})();

// What gdutils/saving.py does on a server: save each panel as its picture, not as a dead widget.
function keepPictures(contents) {
  const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
  const save = contents.save.bind(contents);
  contents.save = (path, model) => {
    const copy = model?.type === "notebook" ? JSON.parse(JSON.stringify(model)) : model;
    for (const cell of copy?.content?.cells ?? []) {
      for (const { data } of cell.outputs ?? []) {
        if (data?.[WIDGET_VIEW]?.gdutils_panel) delete data[WIDGET_VIEW];
      }
    }
    return save(path, copy);
  };
}

// A save that overlaps an autosave would take it for somebody else's, and offer to revert.
function saveInTurn(context) {
  const save = context.save.bind(context);
  let last = Promise.resolve();
  context.save = () => (last = last.then(save, save));
}

// Python loads while the student reads the start page, and the first notebook takes it over.
function startPythonEarly({ sessions }) {
  const startNew = sessions.startNew.bind(sessions);
  const name = "Python for the next lesson";
  let spare = startNew({ path: name, name, type: "notebook", kernel: { name: "python" } });
  const code = [
    "get_ipython().execution_count -= 1", // this kernel counts even a silent cell
    '__import__("matplotlib.pyplot")',
    '__import__("gdutils.panels.explore");',
  ].join("\n");
  spare.then(({ kernel }) => kernel.requestExecute({ code, silent: true, store_history: false }));
  sessions.startNew = async (options, ...rest) => {
    // A kernel keeps the folder that it started in, so it serves only the top one.
    if (!spare || options.type !== "notebook" || options.path.includes("/")) {
      return startNew(options, ...rest);
    }
    const taken = spare;
    spare = null;
    const session = await taken.catch(() => null);
    if (!session || session.isDisposed) return startNew(options, ...rest);
    await session.setPath(options.path);
    return session;
  };
}
