// Keeps the page to its state, draws each chart when it comes near the screen, and turns the reader's actions into changes of state.

import { cells } from "data";
import { $, all } from "dom";
import { Figure } from "figure";
import { showPanel } from "panel";
import { save } from "save";
import { change, current, named, open, stateOf, toggled } from "state";
import { darkScreen, setPaper, themed } from "theme";

const filters = $("#filters");
const figures = new Map(all("figure").map((box) => [box, new Figure(box)]));
const near = new Set();
let followed; // the part of the state that the charts and tables show
let printing = false;

// All widths are read before any height is set, so that the page is laid out once.
function layOut(fixedWidth) {
  const widths = [...figures.keys()].map((box) => fixedWidth ?? box.clientWidth);
  for (const [i, figure] of [...figures.values()].entries()) {
    figure.size(widths[i]);
  }
  for (const figure of fixedWidth ? figures.values() : near) {
    figure.draw();
  }
}

const keyName = (key) => `${key.closest("section").id}:${key.dataset.series}`;

function follow(state) {
  const admitted = cells.map((cell) => !["transport", "test", "mode"].some((name) => state.off.includes(`${name}:${cell[name]}`)));
  document.body.dataset.node = filters.elements.node.value = state.node;
  for (const box of all("[type=checkbox]", filters)) {
    box.checked = !state.off.includes(`${box.name}:${box.value}`);
  }
  for (const figure of figures.values()) {
    figure.follow(state, admitted);
  }
  const offered = new Set([...figures.values()].flatMap((figure) => figure.keys()));
  for (const key of all("section .legend button")) {
    Object.assign(key, { hidden: !offered.has(key), ariaPressed: String(!state.hide.includes(keyName(key))) });
    key.firstChild.style.color = themed(key.firstChild.dataset.colour);
  }
  for (const row of all("[data-cell]")) {
    row.hidden = !admitted[row.dataset.cell];
    row.classList.toggle("marked", state.mark.includes(row.dataset.cell));
  }
  for (const table of all("main .table")) {
    table.hidden = !$("tbody tr:not([hidden])", table);
  }
}

// width is that of paper. The charts are left alone if only the panel has changed.
function show({ afresh = false, width } = {}) {
  const state = current();
  const wanted = JSON.stringify([state.off, state.hide, state.node, state.mark]);
  if (afresh || wanted !== followed) {
    followed = wanted;
    follow(state);
    layOut(width);
  }
  showPanel(state, width);
}

// Scrolls to the element that the address names, or to the first marked row within it.
function scrollToPlace() {
  const place = document.getElementById(current().at);
  const section = place?.closest("section");
  const row = section?.id === "medians" && $(".marked:not([hidden])", section);
  if (row) {
    row.closest("details").open = true;
  }
  (row || (place?.checkVisibility() ? place : section))?.scrollIntoView({ block: row ? "center" : "start" });
}

// A finding's link clears the filters, or its chart could be hidden. Any other link keeps them.
function followLink(link, event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) {
    return;
  }
  event.preventDefault();
  const { cell, pair } = named(link.hash);
  if (cell || pair) {
    open(pair ? "pair" : "cell", pair ?? cell);
    return;
  }
  change(link.matches(".evidence") ? stateOf(link.hash) : named(link.hash));
  scrollToPlace();
}

function placeMeaning(term) {
  const { left, bottom } = term.getBoundingClientRect();
  const below = bottom < innerHeight - 140;
  Object.assign(term.popoverTargetElement.style, {
    left: `${Math.max(8, Math.min(left, innerWidth - 452))}px`,
    top: below ? `${bottom + 4}px` : "auto",
    bottom: below ? "auto" : `${innerHeight - bottom + 26}px`,
  });
}

// The first selector that fits decides.
const actions = {
  "a[href^='#']": followLink,
  ".term": placeMeaning,
  "[data-save]": (button) => save(button, figures.get(button.closest("figure"))),
  "section .legend button": (key) => change({ hide: toggled(current().hide, keyName(key)) }),
  "tr[data-cell]": (row) => getSelection().isCollapsed && $("a", row).click(),
};
addEventListener("click", (event) => {
  const selector = Object.keys(actions).find((one) => event.target.closest(one));
  actions[selector]?.(event.target.closest(selector), event);
});
filters.addEventListener("change", ({ target: { name, value } }) => {
  change(name === "node" ? { node: value } : { off: toggled(current().off, `${name}:${value}`) });
});

addEventListener("statechange", () => show());
addEventListener("hashchange", ({ oldURL }) => {
  show();
  if (stateOf(new URL(oldURL).hash).at !== current().at) {
    scrollToPlace();
  }
});
darkScreen.addEventListener("change", () => printing || show({ afresh: true }));
addEventListener("resize", () => {
  if (!printing) {
    layOut();
    show();
  }
});

// Paper has every chart, at a width that A4 and Letter hold, and its tables and doubts unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
  printing = true;
  setPaper(true);
  unfolded = all(":is(#doubts, #medians) details:not([open])");
  for (const fold of unfolded) {
    fold.open = true;
  }
  show({ afresh: true, width: 660 });
});
addEventListener("afterprint", () => {
  printing = false;
  setPaper(false);
  for (const fold of unfolded) {
    fold.open = false;
  }
  show({ afresh: true });
  for (const figure of figures.values()) {
    figure.draw();
  }
});

show();
[...figures.values()].find((figure) => !figure.box.hidden)?.draw();
scrollToPlace();
const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      near[isIntersecting ? "add" : "delete"](figures.get(target));
    }
    for (const figure of near) {
      figure.draw();
    }
  },
  { rootMargin: "400px" },
);
for (const box of figures.keys()) {
  watcher.observe(box);
}
