// Takes the capture's frame to a value's mark without loading the page again, and adds nothing to the history.
"use strict";

function showMark(control) {
  const frame = document.querySelector("#capture iframe");
  const chosen = document.querySelector(".to-mark[aria-current]");
  const { view, anchor = chosen?.dataset.anchor ?? "" } = control.dataset;
  const address = new URL(frame.src);
  address.searchParams.set("view", view);
  address.hash = anchor;
  // The frame has an origin of its own, so this is all that can be done to it.
  frame.contentWindow.location.replace(address);

  for (const link of document.querySelectorAll("a[data-view]")) {
    const isCurrent = link.dataset.anchor ? link.dataset.anchor === anchor : link.dataset.view === view;
    link.ariaCurrent = isCurrent ? "true" : null;
  }
  if (!control.matches("a")) return;
  const here = new URL(location);
  here.searchParams.set("view", view);
  if (anchor) here.searchParams.set("at", anchor);
  history.replaceState(null, "", here);
  // On a phone the frame is below the values.
  if (frame.getBoundingClientRect().left < innerWidth / 4) frame.parentElement.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-view]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showMark(link);
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches(":is(input, textarea)[data-anchor]")) showMark(target);
});

document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target.matches(".decision :is(input, textarea)")) target.blur();
});
