// anywidget gives a model two seconds to load. On a page that is busy for longer it still draws the widget, but
// drops every message to it from then on. It has no setting for this, so we go round it by ipywidgets' private names.

/** Let a model that loaded late hear from Python after all, and ask for the changes that it has missed. */
export function hearDespiteLateStart(model) {
  // We are given only a part of the model. A change event has the whole.
  model.on("change:flowlab_view", async (whole) => {
    model.off("change:flowlab_view");
    try {
      await whole._handle_comm_msg({ content: { data: {} } });
    } catch {
      const plainWidget = Object.getPrototypeOf(whole.constructor.prototype);
      whole.comm?.on_msg(plainWidget._handle_comm_msg.bind(whole));
      whole.comm?.send({ method: "request_state" }, {});
    }
  });
  model.set("flowlab_view", Math.random());
}
