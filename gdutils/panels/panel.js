// Runs once, when a panel's stylesheet has loaded.
const panel = this.closest(".gd-panel");
for (const row of panel.querySelectorAll(".gd-row:has(.widget-readout)")) {
  const readout = row.querySelector(".widget-readout"), box = row.querySelector(".widget-text input");
  const describe = () => {
    // ipywidgets gives a handle no name, and has it announce its position instead of its value.
    const handle = row.querySelector(".noUi-handle");
    if (!handle) return; // the panel is being closed
    handle.setAttribute("aria-label", row.querySelector("label").textContent);
    const notches = row.querySelector(".gd-notches")?.textContent.split(" ");
    const value = notches ? notches[readout.textContent] : readout.textContent;
    handle.setAttribute("aria-valuetext", value);
    // The box follows the hand without waiting for the kernel.
    const inHand = handle.matches(":focus, .noUi-active");
    if (box && inHand && handle.dataset.shown !== value) box.value = value;
    handle.dataset.shown = value;
  };
  new MutationObserver(describe).observe(row, { subtree: true, childList: true });
  describe();
}
panel.querySelectorAll(".widget-play button").forEach((button, j) =>
  button.setAttribute("aria-label", ["Play or pause", "Back to the start", "Repeat"][j % 3]));
// The kernel lays the picture out for its width. Larger type, as on a slide, counts as less room.
const still = panel.querySelector(".gd-still"), width = panel.querySelector(".gd-width input");
let told = Number(width.value);
new ResizeObserver(() => {
  const room = still.clientWidth * 12 / parseFloat(getComputedStyle(still).fontSize);
  const wanted = Math.min(900, 10 * Math.floor(room / 10));
  if (wanted < 150 || wanted === told) return; // a hidden panel has no width
  width.value = told = wanted;
  width.dispatchEvent(new Event("change", { bubbles: true }));
}).observe(still);
// A button that has done its work is disabled, which would drop the keyboard's focus.
new MutationObserver((changes) => {
  if (!changes.some(({ target }) => target.disabled && target === document.activeElement)) return;
  panel.querySelector(".gd-tools button:enabled, .gd-controls > button")?.focus();
}).observe(panel, { subtree: true, attributeFilter: ["disabled"] });
// On a slide, a clicker's keys turn the page. A slider would take them for itself.
panel.addEventListener("keydown", (event) => {
  if (!["PageUp", "PageDown"].includes(event.key) || !panel.closest(".jp-Deck")) return;
  event.stopPropagation();
  event.preventDefault();
  document.body.dispatchEvent(new KeyboardEvent("keydown", event));
}, { capture: true });
